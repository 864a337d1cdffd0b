package io.tarn.cli;

import io.tarn.cli.ConfigFile.Entry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/**
 * Gives every flag of a server command a variable and a key: {@code --tls-key}, else {@code TARN_TLS_KEY}, else {@code
 * tls-key} in the file that {@code --config} names. What it finds it adds to the command line, so that each value is
 * converted and checked in one way wherever it came from.
 */
final class Settings {
    static final String CONFIG_FLAG = "--config";

    private final List<String> arguments;
    private final Map<String, String> originsByFlag = new HashMap<>();

    // Straight after the command's name, where an added flag cannot be taken for the value of a typed one.
    private int nextPlace;

    private Settings(String[] args, int commandWords) {
        arguments = new ArrayList<>(Arrays.asList(args));
        nextPlace = commandWords;
    }

    /** @param commands used up by a trial parse, whose errors are left for the real one to report */
    static Settings gather(CommandLine commands, String[] args, Map<String, String> environment) throws IOException {
        tolerateErrors(commands);
        ParseResult given = commands.parseArgs(args);
        int commandWords = 0;
        while (given.hasSubcommand()) {
            given = given.subcommand();
            commandWords++;
        }
        Settings settings = new Settings(args, commandWords);
        // Not for admin commands: a stray TARN_FORCE or TARN_UNTIL could do what nobody can undo.
        boolean configurable = given.commandSpec().findOption(CONFIG_FLAG) != null;
        if (configurable && !given.isUsageHelpRequested() && !given.isVersionHelpRequested()) {
            settings.complete(given, environment);
        }
        return settings;
    }

    private static void tolerateErrors(CommandLine command) {
        command.getCommandSpec().parser().collectErrors(true);
        command.getSubcommands().values().forEach(Settings::tolerateErrors);
    }

    String[] arguments() {
        return arguments.toArray(String[]::new);
    }

    /** The variable or file that set a flag, unless the command line did. */
    Optional<String> originOf(@Nullable ArgSpec argument) {
        return argument instanceof OptionSpec option
                ? Optional.ofNullable(originsByFlag.get(option.longestName()))
                : Optional.empty();
    }

    private void complete(ParseResult given, Map<String, String> environment) throws IOException {
        List<Entry> file = readFile(given, environment);
        for (OptionSpec option : settable(given.commandSpec())) {
            if (!given.hasMatchedOption(option)) {
                List<Entry> fromVariable = fromVariable(option, environment);
                (fromVariable.isEmpty() ? fromFile(option, file) : fromVariable).forEach(this::add);
            }
        }
    }

    private void add(Entry entry) {
        String flag = "--" + entry.key();
        arguments.add(nextPlace++, flag + "=" + entry.value());
        originsByFlag.merge(flag, entry.origin(), (a, b) -> a.equals(b) ? a : a + " or " + b);
    }

    private static List<Entry> readFile(ParseResult given, Map<String, String> environment) throws IOException {
        OptionSpec config = given.commandSpec().findOption(CONFIG_FLAG);
        if (config == null) {
            return List.of();
        }
        Path path = given.hasMatchedOption(config)
                ? config.getValue()
                : fromVariable(config, environment).stream()
                        .map(entry -> Converters.path(entry.value()))
                        .findFirst()
                        .orElse(null);
        List<Entry> entries = path == null ? List.of() : ConfigFile.read(path);
        List<String> keys =
                settable(given.commandSpec()).stream().map(Settings::key).toList();
        for (Entry entry : entries) {
            if (!keys.contains(entry.key())) {
                throw new IllegalArgumentException("%s: unknown key '%s'; the keys are %s"
                        .formatted(entry.origin(), entry.key(), String.join(", ", keys)));
            }
        }
        return entries;
    }

    /** An empty variable counts as unset. Commas part the values of a flag that may be repeated. */
    private static List<Entry> fromVariable(OptionSpec option, Map<String, String> environment) {
        String name = "TARN_" + key(option).toUpperCase(Locale.ROOT).replace('-', '_');
        String text = environment.getOrDefault(name, "");
        return Arrays.stream(option.isMultiValue() ? text.split(",", -1) : new String[] {text})
                .filter(value -> !value.isBlank())
                .map(value -> new Entry(key(option), value.strip(), name))
                .toList();
    }

    private static List<Entry> fromFile(OptionSpec option, List<Entry> file) {
        List<Entry> entries =
                file.stream().filter(entry -> entry.key().equals(key(option))).toList();
        if (entries.size() > 1 && !option.isMultiValue()) {
            throw new IllegalArgumentException(entries.get(1).origin() + ": '" + key(option) + "' is set twice");
        }
        return entries;
    }

    private static List<OptionSpec> settable(CommandSpec command) {
        return command.options().stream()
                .filter(option -> !option.usageHelp() && !option.versionHelp())
                .filter(option -> !option.longestName().equals(CONFIG_FLAG))
                .toList();
    }

    private static String key(OptionSpec option) {
        return option.longestName().substring("--".length());
    }
}
