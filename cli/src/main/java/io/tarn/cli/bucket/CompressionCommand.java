package io.tarn.cli.bucket;

import picocli.CommandLine.Command;

@Command(name = "compression")
public final class CompressionCommand {}
