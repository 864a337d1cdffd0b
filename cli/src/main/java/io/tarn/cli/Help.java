package io.tarn.cli;

import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.IHelpSectionRenderer;
import picocli.CommandLine.MissingParameterException;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.UsageMessageSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Examples and hints. A command's footer holds its examples, and after an empty line any notes. */
final class Help {
    private static final String FIRST_STEPS = """

            To begin, run 'tarn server' and paste the lines that it prints into another terminal.
            Buckets and objects are for any S3 client, such as 'aws s3'. The commands here do the rest.
            """;

    private static final int MOST_FLAGS_IN_SYNOPSIS = 10;

    private Help() {}

    /** Call it once the subcommands are added. */
    static void install(CommandLine program) {
        Map<String, IHelpSectionRenderer> sections = new HashMap<>(program.getHelpSectionMap());
        sections.put(UsageMessageSpec.SECTION_KEY_FOOTER, help -> footer(help.commandSpec()));
        sections.put(
                UsageMessageSpec.SECTION_KEY_SYNOPSIS,
                help -> help.commandSpec().options().size() > MOST_FLAGS_IN_SYNOPSIS
                        ? help.abbreviatedSynopsis()
                        : help.synopsis(help.synopsisHeadingLength()));
        program.setHelpSectionMap(sections);
    }

    /** Reads {@code tarn help snapshot} as {@code tarn snapshot --help}. */
    static String[] asFlag(String[] args) {
        if (args.length == 0 || !args[0].equals("help")) {
            return args;
        }
        String[] words = Arrays.copyOfRange(args, 1, args.length + 1);
        words[words.length - 1] = "--help";
        return words;
    }

    private static String footer(CommandSpec command) {
        StringBuilder text = new StringBuilder(command.parent() == null ? FIRST_STEPS : "");
        if (!command.subcommands().isEmpty()) {
            text.append(
                    "\n'%s COMMAND --help' shows a command's flags and examples.\n".formatted(command.qualifiedName()));
        }
        List<String> lines = footerLines(command);
        int examples = examples(command).size();
        text.append(examples == 0 ? "" : "\nExamples:\n");
        for (int i = 0; i < lines.size(); i++) {
            text.append(i < examples ? "  " : "").append(lines.get(i)).append('\n');
        }
        return text.toString();
    }

    private static List<String> footerLines(CommandSpec command) {
        return Arrays.stream(command.usageMessage().footer())
                .map(line -> line.replace("%%", "%"))
                .toList();
    }

    /** Lines for a shell, comments included. */
    static List<String> examples(CommandSpec command) {
        return footerLines(command).stream().takeWhile(line -> !line.isEmpty()).toList();
    }

    /** What to try after a mistake on the command line. */
    static String hint(ParameterException mistake) {
        CommandSpec command = mistake.getCommandLine().getCommandSpec();
        String name = command.qualifiedName();
        String more = "see '" + name + " --help'";
        if (mistake instanceof UnmatchedArgumentException unknown) {
            String typed = unknown.getUnmatched().getFirst().split("=", 2)[0];
            // Picocli's own suggestion for "craete" is "delete".
            return Stream.concat(command.subcommands().keySet().stream(), command.optionsMap().keySet().stream())
                    .filter(word -> edits(typed, word) <= Math.min(2, typed.length() / 2))
                    .min(Comparator.comparingInt(word -> edits(typed, word)))
                    .map(word -> "did you mean '" + word + "'? Or " + more)
                    .orElse(more);
        }
        if (mistake instanceof MissingParameterException) {
            return examples(command).stream()
                    .filter(line -> line.startsWith(name + " "))
                    .findFirst()
                    .map(line -> "for example: " + line + "; " + more)
                    .orElse(more);
        }
        return more;
    }

    /** How many characters must be added, dropped or replaced to turn one word into the other. */
    private static int edits(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 0; i < from.length(); i++) {
            int[] above = row.clone();
            row[0] = i + 1;
            for (int j = 0; j < to.length(); j++) {
                int replacing = above[j] + (from.charAt(i) == to.charAt(j) ? 0 : 1);
                row[j + 1] = Math.min(replacing, 1 + Math.min(row[j], above[j + 1]));
            }
        }
        return row[to.length()];
    }
}
