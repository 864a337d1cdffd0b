package io.tarn.cli.client;

import io.tarn.gateway.admin.Json;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A command that talks to a server. It fails by throwing: IllegalArgumentException for a mistake in its use. */
public abstract class AdminCommand implements Callable<Integer> {
    /** What the top command gives to those below it. */
    public interface Program {
        Map<String, String> environment();

        static Map<String, String> environmentOf(@Nullable CommandSpec command) {
            return ((Program) Objects.requireNonNull(command).root().userObject()).environment();
        }
    }

    @Spec
    private @Nullable CommandSpec spec;

    @Option(names = "--json", order = 100, description = "Print JSON: one object, or one a line.")
    private boolean json;

    @Option(
            names = "--endpoint-url",
            order = 101,
            paramLabel = "URL",
            description = "Default: as for the AWS CLI, or else http://127.0.0.1:9000")
    private @Nullable String endpointUrl;

    @Option(names = "--profile", order = 102, paramLabel = "NAME", description = "A profile of the AWS CLI.")
    private @Nullable String profile;

    @Option(names = "--ca-bundle", order = 103, paramLabel = "FILE", description = "PEM certificates to trust.")
    private @Nullable String caBundle;

    private int exitStatus;
    private Runnable beforeCall = () -> {};

    protected abstract void run(Output out) throws IOException;

    @Override
    public final Integer call() throws IOException {
        var commandLine = Objects.requireNonNull(spec).commandLine();
        try (Output out = new Output(commandLine.getOut(), commandLine.getErr(), json)) {
            beforeCall = out::showWaits;
            run(out);
        }
        return exitStatus;
    }

    /** For an outcome that is no failure, but that a script must be able to tell from success. */
    protected final void exitWith(int status) {
        exitStatus = status;
    }

    protected final AdminClient server() throws IOException {
        return new AdminClient(
                AwsSettings.find(new AwsSettings.Flags(endpointUrl, profile, caBundle), Program.environmentOf(spec)),
                beforeCall);
    }

    /** Shows a long answer as a table, or with {@code --json} as its lines. */
    protected final void showTable(
            Output out, String route, Json request, Table table, Function<Json, List<String>> row) throws IOException {
        Json summary =
                server().stream(route, request).forEach(line -> out.show(line, () -> table.add(row.apply(line))));
        out.show(summary, () -> table.lines().forEach(out::line));
    }
}
