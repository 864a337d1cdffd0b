package io.tarn.cli.bench;

import picocli.CommandLine.Command;

@Command(
        name = "bench",
        description = "Measure any S3 endpoint.",
        subcommands = {PutCommand.class, GetCommand.class, ListCommand.class, TrainCommand.class})
public final class BenchCommand {}
