package io.tarn.gateway.admin;

import io.tarn.cluster.StoreException;
import io.tarn.gateway.access.Guard;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.objects.Dataset;
import io.tarn.objects.Dataset.Residency;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.StoreCache;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Staging datasets in the cache. A request names one by {@code bucket}, {@code prefix} and perhaps {@code keys}. */
record CacheCalls(ObjectStore store) {
    /** The overview measures every dataset, so it stops this far into each. */
    private static final int OVERVIEW_OBJECTS = 100_000;

    Json status(Json request, JsonLines lines, Guard guard) {
        StoreCache cache = store.cache();
        cache.datasets().forEach((name, reads) -> {
            if (!guard.mayReadAll(name, "")) {
                return;
            }
            try {
                Residency residency =
                        cache.dataset(name, "", null, lines::checkClient).measure(OVERVIEW_OBJECTS);
                lines.send(Json.line("dataset")
                        .put("bucket", name)
                        .putAll(describe(residency))
                        .put("complete", residency.complete())
                        .putAll(describe(reads)));
            } catch (StoreException e) {
                if (e.reason() != StoreException.Reason.NO_SUCH_BUCKET) {
                    throw e;
                }
            }
        });
        StoreCache.Totals totals = cache.totals();
        return describe(totals.reads())
                .put("sizeBytes", totals.sizeBytes())
                .put("usedBytes", totals.usedBytes())
                .put("residentBytes", totals.residentBytes())
                .put("pinnedBytes", totals.pinnedBytes())
                .put("fetchedBytes", totals.fetchedBytes())
                .put("diskErrors", totals.diskErrors());
    }

    Json measure(Json request, JsonLines lines) {
        return report(measureSome(request, lines), lines)
                .putAll(describe(
                        store.cache().datasets().getOrDefault(request.text("bucket"), new StoreCache.Reads(0, 0))));
    }

    Json warm(Json request, JsonLines lines) {
        boolean pin = request.flag("pin");
        long since =
                request.has("since") ? request.number("since") : store.cache().now();
        long totalBytes = measureSome(request, lines).bytes();
        AtomicLong doneBytes = new AtomicLong();
        lines.reportProgress(() -> new Json().put("doneBytes", doneBytes.get()).put("totalBytes", totalBytes));
        store.cache().track(request.text("bucket"));
        boolean fitted = dataset(request, lines).warm(pin, since, doneBytes::addAndGet);
        return measure(request, lines).put("fitted", fitted).put("since", since);
    }

    Json unpin(Json request, JsonLines lines) {
        Residency before = measureSome(request, lines);
        dataset(request, lines).unpin();
        return report(before, lines);
    }

    Json evict(Json request, JsonLines lines) {
        Residency before = measureSome(request, lines);
        dataset(request, lines).evict();
        return report(before, lines);
    }

    private Dataset dataset(Json request, JsonLines lines) {
        List<String> keys = request.has("keys") ? request.texts("keys") : null;
        return store.cache().dataset(request.text("bucket"), request.text("prefix", ""), keys, lines::checkClient);
    }

    private Residency measureSome(Json request, JsonLines lines) {
        Residency residency = dataset(request, lines).measure(Long.MAX_VALUE);
        if (residency.objects() == 0 && residency.missing().isEmpty()) {
            throw S3Error.NoSuchKey.because(
                    "No object matches s3://" + request.text("bucket") + "/" + request.text("prefix", "") + ".");
        }
        return residency;
    }

    private static Json report(Residency residency, JsonLines lines) {
        residency.missing().forEach(key -> lines.send(Json.line("missing").put("key", key)));
        return describe(residency).put("missing", residency.missing().size());
    }

    private static Json describe(Residency residency) {
        return new Json()
                .put("objects", residency.objects())
                .put("bytes", residency.bytes())
                .put("residentBytes", residency.residentBytes())
                .put("pinnedBytes", residency.pinnedBytes());
    }

    private static Json describe(StoreCache.Reads reads) {
        return new Json().put("hits", reads.hits()).put("misses", reads.misses());
    }
}
