package io.tarn.cli;

import java.io.PrintWriter;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "completion",
        description = "Print a script that completes commands and flags in Bash and Zsh.",
        footer = {
            "# In this shell",
            "source <(tarn completion)",
            "# In every later Bash",
            "mkdir -p ~/.local/share/bash-completion/completions",
            "tarn completion bash > ~/.local/share/bash-completion/completions/tarn"
        })
final class CompletionCommand implements Runnable {
    enum Shell {
        BASH,
        ZSH
    }

    @Parameters(arity = "0..1", paramLabel = "SHELL", description = "bash or zsh. One script serves both.")
    @Nullable
    Shell shell;

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public void run() {
        PrintWriter out = Objects.requireNonNull(spec).commandLine().getOut();
        // This run's own tree has only this command.
        out.print(AutoComplete.bash("tarn", Tarn.commands(Map.of())));
        out.flush();
    }
}
