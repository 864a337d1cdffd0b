package io.tarn.cli.bench;

import io.tarn.cli.bench.Tally.Outcome;
import io.tarn.cli.client.Output;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import java.util.concurrent.ThreadLocalRandom;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "list",
        description = "List full pages of keys, each from a random place.",
        footer = "tarn bench list scratch --objects 100000")
final class ListCommand extends Benchmark {
    @Option(names = "--page-size", paramLabel = "N", description = "Keys a request. Default: ${DEFAULT-VALUE}")
    private int pageSize = 1000;

    @Override
    void checkFlags() {
        requireRange("--page-size", pageSize, 1, 1000);
    }

    @Override
    void measure(Folder folder, Output out) throws IOException {
        fill(folder, out);
        int count = Math.min(pageSize, folder.objects());
        Load.Result result = timed(folder, connection -> {
            int first = ThreadLocalRandom.current().nextInt(folder.objects() - count + 1);
            folder.dataset().list(connection, first, count);
            return Outcome.of(count);
        });
        report(out, Json.line("list"), "LIST in pages of " + count, result, 0);
    }
}
