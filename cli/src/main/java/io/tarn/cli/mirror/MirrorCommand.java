package io.tarn.cli.mirror;

import picocli.CommandLine.Command;

@Command(name = "mirror")
public final class MirrorCommand {}
