package io.tarn.cli.bucket;

import picocli.CommandLine.Command;

@Command(name = "quota")
public final class QuotaCommand {}
