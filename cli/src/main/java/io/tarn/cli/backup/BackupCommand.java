package io.tarn.cli.backup;

import picocli.CommandLine.Command;

@Command(name = "backup")
public final class BackupCommand {}
