package io.tarn.cli.cache;

import io.tarn.cli.client.Output;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "warm",
        description = "Bring a dataset into the cache, and wait until it is there.",
        footer = {
            "tarn cache warm s3://data--snap-v1 --pin",
            "tarn cache warm s3://data--snap-v1/train/ --keys shard-3.txt"
        },
        exitCodeListHeading = "%nExit status:%n",
        exitCodeList = {
            "0:All of it is resident (and pinned, with --pin)",
            "1:A failure, such as no server, or a prefix that matches nothing",
            "2:A mistake in the command",
            "4:It does not fit, or was changed or evicted meanwhile",
            "5:Some listed keys are missing; the rest are resident"
        })
final class WarmCommand extends DatasetCommand {
    @Option(names = "--pin", description = "Never evict it. Pins may take four fifths of the cache.")
    private boolean pin;

    @Override
    protected void run(Output out) throws IOException {
        List<Supplier<Json>> requests = requests();
        boolean fitted = warm(requests, out);
        // Measured after the last call, since jobs may evict what an earlier one brought.
        Json total = callAll("measure-cache", requests, showMissing(out));
        String held = pin ? "pinnedBytes" : "residentBytes";
        String state = pin ? "resident and pinned" : "resident";
        boolean resident = total.number(held) == total.number("bytes");
        total.put("resident", resident);
        if (resident) {
            finish(out, total, "%s, %s: all %s.".formatted(objects(total), bytes(total, "bytes"), state));
            return;
        }
        String cause = fitted
                ? "The rest does not fit, or was changed or evicted meanwhile."
                : pin
                        ? "The rest does not fit: pins may take four fifths of the cache. 'tarn cache unpin' frees them."
                        : "The rest does not fit: see 'tarn cache status' and the server's --cache-size.";
        finish(
                out,
                total,
                "%s: only %s of %s is %s. %s"
                        .formatted(objects(total), bytes(total, held), bytes(total, "bytes"), state, cause));
        exitWith(NOT_RESIDENT);
    }

    private boolean warm(List<Supplier<Json>> requests, Output out) throws IOException {
        long listBytes = requests.size() == 1
                ? 0
                : callAll("measure-cache", requests, _ -> {}).number("bytes");
        long doneBytes = 0;
        Json shared = new Json().put("pin", pin);
        for (Supplier<Json> request : requests) {
            long before = doneBytes;
            Json summary = server().stream("warm-cache", request.get().putAll(shared))
                    .onProgress(line -> {
                        if (line.has("totalBytes")) {
                            long totalBytes = Math.max(listBytes, line.number("totalBytes"));
                            out.progress("Warming", before + line.number("doneBytes"), totalBytes);
                        }
                    })
                    .finish();
            if (!summary.flag("fitted")) {
                return false;
            }
            shared.put("since", summary.number("since"));
            doneBytes += summary.number("bytes");
            out.progress("Warming", doneBytes, Math.max(listBytes, doneBytes));
        }
        return true;
    }
}
