package io.tarn.cli.tier;

import picocli.CommandLine.Command;

@Command(name = "tier")
public final class TierCommand {}
