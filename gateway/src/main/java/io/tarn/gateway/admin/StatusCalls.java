package io.tarn.gateway.admin;

import io.tarn.gateway.auth.Caller;
import io.tarn.metadata.Namespace;
import io.tarn.metadata.proto.Bucket;
import io.tarn.objects.ObjectStore;
import io.tarn.placement.Stats;
import java.util.List;
import java.util.stream.Stream;

/** The state of the whole store. */
record StatusCalls(ObjectStore store) {
    private static final int PAGE_SIZE = 1000;

    Json status(Json request, Caller caller) {
        Stats stats = store.stats();
        return new Json()
                .put("store", store.namespace().storeId())
                .put("buckets", bucketNames(store.namespace()).count())
                .put("containers", stats.containers())
                .put("bytesOnDisk", stats.bytesOnDisk())
                .put("awaitingReencoding", stats.awaitingReencoding())
                .put("awaitingRepair", stats.awaitingRepair())
                .put("beyondRepair", stats.beyondRepair());
    }

    /** All of them, fetched a page at a time. */
    static Stream<String> bucketNames(Namespace namespace) {
        return Stream.iterate(
                        namespace.buckets().list("", "", PAGE_SIZE),
                        page -> !page.isEmpty(),
                        page -> namespace.buckets().list("", page.getLast().getName(), PAGE_SIZE))
                .flatMap(List::stream)
                .map(Bucket::getName);
    }
}
