package io.tarn.cli.qos;

import picocli.CommandLine.Command;

@Command(name = "qos")
public final class QosCommand {}
