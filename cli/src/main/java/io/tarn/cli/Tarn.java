package io.tarn.cli;

import io.tarn.cli.access.PublicAccessCommand;
import io.tarn.cli.audit.AuditCommand;
import io.tarn.cli.backup.BackupCommand;
import io.tarn.cli.bench.BenchCommand;
import io.tarn.cli.bucket.CompressionCommand;
import io.tarn.cli.bucket.QuotaCommand;
import io.tarn.cli.cache.CacheCommand;
import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.cluster.ClusterCommand;
import io.tarn.cli.cluster.StatusCommand;
import io.tarn.cli.keys.KeyCommand;
import io.tarn.cli.mirror.MirrorCommand;
import io.tarn.cli.mirror.RemoteCommand;
import io.tarn.cli.qos.QosCommand;
import io.tarn.cli.tier.TierCommand;
import io.tarn.cli.users.UserCommand;
import io.tarn.cli.versions.CloneCommand;
import io.tarn.cli.versions.DiffCommand;
import io.tarn.cli.versions.LineageCommand;
import io.tarn.cli.versions.RestoreCommand;
import io.tarn.cli.versions.SnapshotCommand;
import io.tarn.ec.Scheme;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point. Exits with 2 for a mistake in the settings, and with 1 for any other failure. */
@Command(
        name = "tarn",
        description = "An S3-compatible, erasure-coded object store for AI data.",
        mixinStandardHelpOptions = true,
        versionProvider = Tarn.Version.class,
        usageHelpWidth = 100,
        sortOptions = false,
        scope = ScopeType.INHERIT)
public final class Tarn implements AdminCommand.Program {
    private final Map<String, String> environment;

    private Tarn(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public Map<String, String> environment() {
        return environment;
    }

    public static void main(String[] args) {
        PrintWriter out = new PrintWriter(System.out, true, StandardCharsets.UTF_8);
        PrintWriter err = new PrintWriter(System.err, true, StandardCharsets.UTF_8);
        System.exit(run(args, System.getenv(), out, err));
    }

    static int run(String[] words, Map<String, String> environment, PrintWriter out, PrintWriter err) {
        String[] args = Help.asFlag(words);
        Settings settings;
        try {
            settings = Settings.gather(commands(environment, args), args, environment);
        } catch (IOException | IllegalArgumentException e) {
            Failures.report(e, err);
            return ExitCode.USAGE;
        }
        return commands(environment, args)
                .setOut(out)
                .setErr(err)
                .setParameterExceptionHandler((e, _) -> refuse(e, settings, err))
                .setExecutionExceptionHandler((e, _, _) -> {
                    Failures.report(e, err);
                    return e instanceof IllegalArgumentException ? ExitCode.USAGE : ExitCode.SOFTWARE;
                })
                .execute(settings.arguments());
    }

    /** With only the command that the arguments name, if they name one: picocli is slow to read each. */
    static CommandLine commands(Map<String, String> environment, String... args) {
        List<Object> all = List.of(
                new ServerCommand(environment),
                new NodeCommand(environment),
                new StatusCommand(),
                new ClusterCommand(),
                new SnapshotCommand(),
                new CloneCommand(),
                new DiffCommand(),
                new RestoreCommand(),
                new LineageCommand(),
                new CacheCommand(),
                new QosCommand(),
                new QuotaCommand(),
                new CompressionCommand(),
                new RemoteCommand(),
                new MirrorCommand(),
                new TierCommand(),
                new BackupCommand(),
                new UserCommand(),
                new PublicAccessCommand(),
                new KeyCommand(),
                new AuditCommand(),
                new BenchCommand(),
                new CompletionCommand());
        List<Object> named = all.stream()
                .filter(command -> args.length > 0
                        && command.getClass()
                                .getAnnotation(Command.class)
                                .name()
                                .equals(args[0]))
                .toList();
        CommandLine commands = new CommandLine(new Tarn(environment));
        (named.isEmpty() ? all : named).forEach(commands::addSubcommand);
        Help.install(commands);
        return commands.registerConverter(InetSocketAddress.class, Converters.explained(Converters::address))
                .registerConverter(Path.class, Converters.explained(Converters::path))
                .registerConverter(Scheme.class, Converters.explained(Scheme::parse))
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false);
    }

    private static int refuse(ParameterException e, Settings settings, PrintWriter err) {
        CommandLine command = e.getCommandLine();
        if (!command.getSubcommands().isEmpty() && e.getClass() == ParameterException.class) {
            // A group of commands was named, and none in it.
            command.usage(err);
            return ExitCode.USAGE;
        }
        String origin =
                settings.originOf(e.getArgSpec()).map(where -> where + ": ").orElse("");
        Failures.report(origin + reason(e) + " (" + Help.hint(e) + ")", err);
        return ExitCode.USAGE;
    }

    /** In a user's words, where picocli would speak of an "unmatched argument at index 1" or of Java's types. */
    private static String reason(ParameterException e) {
        if (e instanceof UnmatchedArgumentException extra && !extra.isUnknownOption()) {
            String word = extra.getUnmatched().getFirst();
            return e.getCommandLine().getSubcommands().isEmpty()
                    ? "'" + word + "' is one word too many"
                    : "there is no command '" + word + "'";
        }
        return String.valueOf(e.getMessage()).replaceFirst("is not (an int|a long)$", "is not a whole number");
    }

    static final class Version implements IVersionProvider {
        static String number() throws IOException {
            try (InputStream text = Objects.requireNonNull(Tarn.class.getResourceAsStream("version.txt"))) {
                return new String(text.readAllBytes(), StandardCharsets.UTF_8).strip();
            }
        }

        @Override
        public String[] getVersion() throws IOException {
            return new String[] {"tarn " + number()};
        }
    }
}
