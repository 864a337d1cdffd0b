package io.tarn.cli.mirror;

import picocli.CommandLine.Command;

@Command(name = "remote")
public final class RemoteCommand {}
