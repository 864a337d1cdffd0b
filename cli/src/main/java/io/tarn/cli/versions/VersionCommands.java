package io.tarn.cli.versions;

import java.util.List;

/** The top-level commands of this package. */
public final class VersionCommands {
    private VersionCommands() {}

    public static List<Object> all() {
        return List.of(
                new SnapshotCommand(),
                new CloneCommand(),
                new DiffCommand(),
                new RestoreCommand(),
                new LineageCommand());
    }
}
