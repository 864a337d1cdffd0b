package io.tarn.cli.bench;

import io.tarn.cli.bench.Tally.Outcome;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.Units;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "get",
        description = "Read objects in shuffled order, for --seconds or for --epochs.",
        footer = {
            "tarn bench get scratch --size 128KiB --connections 64",
            "tarn bench get scratch --batch 256 --endpoint-url http://127.0.0.1:9001"
        })
final class GetCommand extends Benchmark {
    @Option(names = "--batch", paramLabel = "N", description = "Read N objects a request, with Tarn's batch reads.")
    private @Nullable Integer batch;

    @Option(names = "--epochs", paramLabel = "N", description = "Read every object N times, and report each pass.")
    private @Nullable Integer epochs;

    @Override
    void checkFlags() {
        requireRange("--batch", batch, 1, 10_000);
        requireRange("--epochs", epochs, 1, 10_000);
        require(epochs == null || !isTimed(), "give --epochs or --seconds, not both");
    }

    @Override
    void measure(Folder folder, Output out) throws IOException {
        fill(folder, out);
        Dataset dataset = folder.dataset();
        long bytes = dataset.objectBytes();
        String title = "GET " + Units.bytes(bytes) + (batch == null ? "" : " in batches of " + batch);
        if (epochs == null) {
            report(
                    out,
                    Json.line("get"),
                    title,
                    timed(folder, reads(dataset, Epochs.endless(folder.objects()))),
                    bytes);
            return;
        }
        // On one object, so that the first epoch finds the caches as they were.
        load(folder).warmUp(warmUp(), reads(dataset, Epochs.endless(1)));
        for (int epoch = 1; epoch <= epochs; epoch++) {
            Load.Result result = load(folder).toTheEnd(reads(dataset, new Epochs(folder.objects(), 1)));
            report(out, Json.line("get").put("epoch", epoch), title + ", epoch " + epoch, result, bytes);
        }
    }

    private Load.Work reads(Dataset dataset, Epochs order) {
        return batch == null ? singly(dataset, order) : inBatches(dataset, order, batch);
    }

    static Load.Work singly(Dataset dataset, Epochs order) {
        return connection -> {
            int[] numbers = order.next(1);
            return numbers.length == 0 ? Outcome.of(0) : new Outcome(1, dataset.get(connection, numbers[0]));
        };
    }

    private static Load.Work inBatches(Dataset dataset, Epochs order, int size) {
        return connection -> {
            int[] numbers = order.next(size);
            if (numbers.length > 0) {
                dataset.getBatch(connection, numbers);
            }
            return Outcome.of(numbers.length);
        };
    }
}
