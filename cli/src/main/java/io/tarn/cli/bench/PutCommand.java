package io.tarn.cli.bench;

import io.tarn.cli.bench.Tally.Outcome;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.Units;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import picocli.CommandLine.Command;

@Command(
        name = "put",
        description = "Write new objects for --seconds, or exactly --objects. With --reuse, overwrite kept ones.",
        footer = "tarn bench put scratch --size 16MiB --seconds 30")
final class PutCommand extends Benchmark {
    @Override
    void checkFlags() {
        require(objects == null || !isTimed(), "give --objects or --seconds, not both");
    }

    @Override
    void measure(Folder folder, Output out) throws IOException {
        Load.Result result;
        if (reuse) {
            Epochs order = Epochs.endless(folder.objects());
            result = timed(folder, connection -> {
                folder.dataset().put(connection, order.next(1)[0]);
                return Outcome.of(1);
            });
        } else if (objects == null) {
            result = timed(folder, connection -> Outcome.of(folder.add(connection, Folder.MAX_OBJECTS) ? 1 : 0));
        } else {
            result = fill(folder, out);
        }
        long bytes = folder.dataset().objectBytes();
        report(out, Json.line("put"), "PUT " + Units.bytes(bytes), result, bytes);
    }
}
