package io.tarn.gateway.admin;

import io.tarn.cluster.StoreException;
import io.tarn.gateway.access.Guard;
import io.tarn.gateway.access.Need;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.metadata.Keys;
import io.tarn.metadata.Lineage;
import io.tarn.metadata.Names;
import io.tarn.metadata.proto.Origin;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.ObjectStore;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What changed, and what was made from what. */
record HistoryCalls(ObjectStore store) {
    Json diff(Json request, JsonLines lines) {
        boolean listed = !request.flag("summaryOnly");
        Map<String, Long> totals = new LinkedHashMap<>();
        List.of("added", "changed", "removed", "sizeChange").forEach(name -> totals.put(name, 0L));
        store.namespace()
                .diffs()
                .between(request.text("from"), request.text("to"), request.text("prefix", ""), change -> {
                    StoredObject before = change.before();
                    StoredObject after = change.after();
                    String kind = before == null ? "added" : after == null ? "removed" : "changed";
                    totals.merge(kind, 1L, Long::sum);
                    totals.merge(
                            "sizeChange",
                            (after == null ? 0 : after.getSize()) - (before == null ? 0 : before.getSize()),
                            Long::sum);
                    lines.checkClient();
                    if (listed) {
                        lines.send(Json.line(kind)
                                .put("key", change.key())
                                .put("before", describe(before))
                                .put("after", describe(after)));
                    }
                });
        Json summary = new Json();
        totals.forEach(summary::put);
        return summary;
    }

    /** Leaves out the objects that the caller cannot read, and the sources that it may not know of. */
    Json lineage(Json request, JsonLines lines, Guard guard) {
        String name = request.text("name");
        Lineage lineage = store.namespace().lineage();
        AtomicLong uses = new AtomicLong();
        Consumer<Lineage.Use> report = use -> {
            if (guard.mayKnowOf(use.input())
                    && guard.may(Need.listing(use.bucket(), use.key()))
                    && guard.may(Need.object("s3:GetObject", use.bucket(), use.key(), use.version()))) {
                uses.incrementAndGet();
                lines.send(describe(use));
            }
        };
        if (!request.has("key")) {
            known(lineage.originsOf(name), guard)
                    .forEach(origin -> lines.send(Json.line("origin").putAll(describe(origin))));
            lineage.usesOf(name, report);
            return new Json().put("uses", uses.get());
        }
        String key = request.text("key");
        boolean exists = sendInputs(name, key, lines, guard);
        lineage.usesOf(name, key, report);
        if (!exists && uses.get() == 0) {
            throw S3Error.NoSuchKey.because(name + " has no key '" + key + "', and nothing was made from one.");
        }
        return new Json().put("uses", uses.get()).put("exists", exists);
    }

    /** The clones and restores that led to a bucket, and those that came of it, as far as the caller may trace them. */
    Json family(Json request, JsonLines lines, Guard guard) {
        String name = store.namespace().buckets().get(request.text("bucket")).getName();
        StatusCalls.bucketNames(store.namespace())
                .filter(bucket -> guard.may(Need.bucket("tarn:GetLineage", bucket)))
                .flatMap(bucket -> {
                    List<Origin> origins = known(originsIfThere(bucket), guard).toList();
                    boolean related = bucket.equals(name)
                            || origins.stream()
                                    .anyMatch(each ->
                                            Names.bucketOf(each.getSource()).equals(name));
                    return related ? origins.stream() : Stream.empty();
                })
                .distinct()
                .forEach(origin -> lines.send(Json.line("origin").putAll(describe(origin))));
        return new Json();
    }

    private List<Origin> originsIfThere(String bucket) {
        try {
            return store.namespace().lineage().originsOf(bucket);
        } catch (StoreException e) {
            if (e.reason() != StoreException.Reason.NO_SUCH_BUCKET) {
                throw e;
            }
            return List.of();
        }
    }

    /** Returns false if there is no such object. A deleted key may still have been used. */
    private boolean sendInputs(String name, String key, JsonLines lines, Guard guard) {
        try {
            for (Lineage.Input input : store.namespace().lineage().inputsOf(name, key)) {
                lines.send(Json.line("input")
                        .put("snapshot", input.snapshot())
                        .put("deleted", input.deleted())
                        .put(
                                "origins",
                                known(input.origins(), guard)
                                        .map(HistoryCalls::describe)
                                        .toList()));
            }
            return true;
        } catch (StoreException e) {
            if (e.reason() != StoreException.Reason.NO_SUCH_KEY) {
                throw e;
            }
            return false;
        }
    }

    private static Stream<Origin> known(List<Origin> origins, Guard guard) {
        return origins.stream()
                .filter(origin -> guard.mayKnowOf(origin.getSource()) && guard.mayKnowOf(origin.getBucket()));
    }

    private static @Nullable Json describe(@Nullable StoredObject object) {
        return object == null ? null : new Json().put("size", object.getSize()).put("etag", Keys.etag(object));
    }

    private static Json describe(Lineage.Use use) {
        String version = switch (use.keyState()) {
            case null -> null;
            case SAME -> "same";
            case OTHER_VERSION -> "other";
            case UNKNOWN -> "unknown";
        };
        return Json.line("use")
                .put("bucket", use.bucket())
                .put("key", use.key())
                .put("snapshot", use.input())
                .put("versionId", use.version())
                .put("version", version);
    }

    private static Json describe(Origin origin) {
        return new Json()
                .put("how", origin.getRestore() ? "restored" : "cloned")
                .put("bucket", origin.getBucket())
                .put("prefix", origin.getPrefix())
                .put("source", origin.getSource())
                .put("at", Times.of(origin.getAtMillis()));
    }
}
