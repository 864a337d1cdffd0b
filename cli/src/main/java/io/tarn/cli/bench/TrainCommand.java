package io.tarn.cli.bench;

import io.tarn.cli.client.Output;
import io.tarn.cli.client.Units;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "train",
        description = "Find how many simulated accelerators the store keeps at least 90%% busy.",
        footer = {"tarn bench train scratch", "tarn bench train scratch --model cosmoflow --accelerators 8"})
final class TrainCommand extends Benchmark {
    private static final double BUSY_ENOUGH = 0.9;

    /** Each has a thread, a socket and a buffer. */
    private static final int MAX_READERS = 1024;

    interface Trial {
        boolean feeds(int accelerators) throws IOException;
    }

    @Option(names = "--model", paramLabel = "NAME", description = "retinanet (default), cosmoflow or unet3d.")
    private Model model = Model.RETINANET;

    @Option(names = "--accelerators", paramLabel = "N", description = "Measure this many, and do not search.")
    private @Nullable Integer accelerators;

    @Option(names = "--readers", paramLabel = "N", description = "Threads an accelerator. Default: ${DEFAULT-VALUE}")
    private int readers = 4;

    @Override
    void checkFlags() {
        requireRange("--readers", readers, 1, MAX_READERS);
        requireRange("--accelerators", accelerators, 1, MAX_READERS / readers);
    }

    @Override
    long defaultObjectBytes() {
        return model.objectBytes;
    }

    @Override
    void measure(Folder folder, Output out) throws IOException {
        fill(folder, out);
        // A job's first epoch fills the caches. What is measured is the later ones.
        load(folder).toTheEnd(GetCommand.singly(folder.dataset(), new Epochs(folder.objects(), 1)));
        Load.Work readSample = GetCommand.singly(folder.dataset(), Epochs.endless(folder.objects()));
        load(folder).warmUp(warmUp(), readSample);
        Trial trial = count -> report(folder, out, busyShares(folder, readSample, count));
        if (accelerators != null) {
            trial.feeds(accelerators);
            return;
        }
        int limit = MAX_READERS / readers;
        int fed = search(trial, limit);
        String name = model.name().toLowerCase(Locale.ROOT);
        out.show(
                Json.line("train")
                        .put("model", name)
                        .put("objectBytes", folder.dataset().objectBytes())
                        .put("accelerators", fed),
                "Keeps %s at least 90%% busy%s"
                        .formatted(Units.count(fed, name + " accelerator"), fed == limit ? ", the most tried" : ""));
    }

    /** The most that are fed: doubles until a trial fails, then bisects. */
    static int search(Trial trial, int limit) throws IOException {
        int fed = 0;
        int starved = limit + 1;
        while (starved - fed > 1) {
            int count = starved > limit ? Math.clamp(2L * fed, 1, limit) : (fed + starved) / 2;
            if (trial.feeds(count)) {
                fed = count;
            } else {
                starved = count;
            }
        }
        return fed;
    }

    private DoubleSummaryStatistics busyShares(Folder folder, Load.Work readSample, int count) throws IOException {
        Duration time = time(Duration.ofNanos(Math.max(3_000_000_000L, 30 * model.stepNanos)));
        // Connecting and loading the first batch are no part of the steady state.
        Duration runUp = time.dividedBy(4);
        long from = System.nanoTime() + runUp.toNanos();
        List<Accelerator> all = Stream.generate(() -> new Accelerator(
                        model, readSample, readers, new Timeline(model.stepNanos, from, from + time.toNanos())))
                .limit(count)
                .toList();
        Crew.run(
                folder.endpoint(),
                all.stream().flatMap(one -> one.tasks().stream()).toList(),
                runUp.plus(time));
        return all.stream().mapToDouble(Accelerator::busyShare).summaryStatistics();
    }

    /** Returns whether every one was busy enough: in a real job, all wait for the slowest. */
    private boolean report(Folder folder, Output out, DoubleSummaryStatistics busy) {
        long bytesPerSecond =
                Math.round(busy.getSum() * model.batch * folder.dataset().objectBytes() * 1e9 / model.stepNanos);
        out.show(
                Json.line("trial")
                        .put("accelerators", busy.getCount())
                        .put("meanBusy", busy.getAverage())
                        .put("leastBusy", busy.getMin())
                        .put("bytesPerSecond", bytesPerSecond),
                String.format(
                        Locale.ROOT,
                        "%s: %.1f%% busy, the least %.1f%%, %s/s",
                        Units.count(busy.getCount(), "accelerator"),
                        100 * busy.getAverage(),
                        100 * busy.getMin(),
                        Units.bytes(bytesPerSecond)));
        return busy.getMin() >= BUSY_ENOUGH;
    }
}
