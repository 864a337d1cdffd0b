package io.tarn.cli.bench;

import io.tarn.cli.bench.Tally.Outcome;
import io.tarn.cli.client.AdminClient;
import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.S3Path;
import io.tarn.cli.client.Units;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.Locale;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What the benchmarks share: their flags, and the life of their data. */
abstract class Benchmark extends AdminCommand {
    private static final long MAX_OBJECT_BYTES = 5L << 30;
    private static final long MIN_PART_BYTES = 5 << 20;
    private static final int MAX_CONNECTIONS = 1024;
    private static final int MAX_SECONDS = 86_400;

    @Parameters(paramLabel = "BUCKET", description = "A bucket that exists. Only tarn-bench/NAME/ in it is used.")
    private String bucket = "";

    @Option(names = "--size", paramLabel = "SIZE", description = "Of each object. Default: 4KiB, or the model's.")
    private @Nullable String size;

    @Option(names = "--part-size", paramLabel = "SIZE", description = "Write each as a multipart upload.")
    private @Nullable String partSize;

    @Option(names = "--objects", paramLabel = "N", description = "How many objects to make.")
    @Nullable
    Integer objects;

    @Option(names = "--connections", paramLabel = "N", description = "Requests at once. Default: ${DEFAULT-VALUE}")
    private int connections = 32;

    @Option(names = "--seconds", paramLabel = "S", description = "How long to measure. Default: 10, less for train.")
    private @Nullable Double seconds;

    @Option(names = "--warmup", paramLabel = "S", description = "Seconds of load before that. Default: 3")
    private double warmUpSeconds = 3;

    @Option(names = "--name", paramLabel = "NAME", description = "The data's name. Default: a random one.")
    private @Nullable String name;

    @Option(names = "--keep", description = "Leave the data in the bucket.")
    private boolean keep;

    @Option(names = "--reuse", description = "Use the kept data with this --name, and leave it there.")
    boolean reuse;

    @Option(names = "--region", paramLabel = "NAME", description = "To sign for. Default: ${DEFAULT-VALUE}")
    private String region = "us-east-1";

    @Option(names = "--timeout", paramLabel = "S", description = "Fail after so long a silence. Default: 60")
    private double timeoutSeconds = 60;

    /** Refuses the command's own bad flags, before anything is written. */
    abstract void checkFlags();

    abstract void measure(Folder folder, Output out) throws IOException;

    long defaultObjectBytes() {
        return 4096;
    }

    int defaultObjects(long objectBytes) {
        return Math.clamp((1L << 30) / objectBytes, 1, 20_000);
    }

    @Override
    protected final void run(Output out) throws IOException {
        checkSharedFlags();
        checkFlags();
        long objectBytes = size == null ? defaultObjectBytes() : Units.parseBytes(size);
        requireRange("--size", objectBytes, Dataset.STAMP_BYTES, MAX_OBJECT_BYTES);
        long partBytes = partSize == null ? 0 : Units.parseBytes(partSize);
        if (partSize != null) {
            requireRange("--part-size", partBytes, MIN_PART_BYTES, MAX_OBJECT_BYTES);
        }
        String chosen = name == null ? UUID.randomUUID().toString().substring(24) : name;
        String path = "tarn-bench/" + chosen + "/";
        if (reuse) {
            measure(Folder.reuse(endpoint(), path), out);
            return;
        }
        Folder folder = Folder.claim(endpoint(), new Dataset(path, objectBytes, partBytes));
        try (Cleanup cleanup = new Cleanup(folder)) {
            measure(folder, out);
            if (keep) {
                folder.keep();
                cleanup.cancel();
                out.show(
                        Json.line("kept").put("name", chosen).put("objects", folder.objects()),
                        "Kept %s in %s. To read them: --name %s --reuse"
                                .formatted(Units.count(folder.objects(), "object"), path, chosen));
            }
        }
    }

    private void checkSharedFlags() {
        requireRange("--connections", connections, 1, MAX_CONNECTIONS);
        requireRange("--objects", objects, 1, Folder.MAX_OBJECTS);
        requireRange("--seconds", seconds, 0.001, MAX_SECONDS);
        requireRange("--warmup", warmUpSeconds, 0, MAX_SECONDS);
        requireRange("--timeout", timeoutSeconds, 0.001, MAX_SECONDS);
        require(name == null || name.matches("[\\w-]{1,64}"), "--name takes up to 64 letters, digits, - and _");
        require(region.matches("[\\w-]{1,64}"), "--region takes a name such as us-east-1");
        require(!reuse || name != null, "--reuse needs the --name of kept data");
        require(!reuse || (size == null && objects == null), "kept data has its own --size and --objects");
        require(!reuse || partSize == null, "--part-size is for new data, not with --reuse");
    }

    private Endpoint endpoint() throws IOException {
        AdminClient server = server();
        boolean secure = "https".equalsIgnoreCase(server.endpoint().getScheme());
        return new Endpoint(
                server.endpoint(),
                secure ? server.tls() : null,
                server.signer(),
                region,
                S3Path.bucket(bucket),
                duration(timeoutSeconds));
    }

    /** Makes the objects, unless they are reused. */
    final Load.Result fill(Folder folder, Output out) throws IOException {
        long bytes = folder.dataset().objectBytes();
        int count = reuse ? folder.objects() : objects == null ? defaultObjects(bytes) : objects;
        return load(folder).toTheEnd(connection -> {
            boolean added = folder.add(connection, count);
            if (added) {
                out.progress("Writing", folder.objects() * bytes, count * bytes);
            }
            return Outcome.of(added ? 1 : 0);
        });
    }

    final Load load(Folder folder) {
        return new Load(folder.endpoint(), connections);
    }

    final Duration warmUp() {
        return duration(warmUpSeconds);
    }

    final boolean isTimed() {
        return seconds != null;
    }

    final Duration time(Duration byDefault) {
        return seconds == null ? byDefault : duration(seconds);
    }

    final Load.Result timed(Folder folder, Load.Work work) throws IOException {
        return load(folder).measure(warmUp(), time(Duration.ofSeconds(10)), work);
    }

    static void report(Output out, Json line, String title, Load.Result result, long bytesEach) throws IOException {
        if (result.tally().requests() == 0) {
            throw new IOException("no request ended in the time measured: raise --seconds");
        }
        out.show(
                line.putAll(result.tally().json(result.nanos(), bytesEach)),
                title + ": " + result.tally().text(result.nanos(), bytesEach));
    }

    static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new IllegalArgumentException(otherwise);
        }
    }

    static void requireRange(String flag, @Nullable Number value, Number least, Number most) {
        require(
                value == null
                        || (value.doubleValue() >= least.doubleValue() && value.doubleValue() <= most.doubleValue()),
                String.format(Locale.ROOT, "%s must be from %s to %s, not %s", flag, least, most, value));
    }

    private static Duration duration(double seconds) {
        return Duration.ofNanos(Math.round(seconds * 1e9));
    }
}
