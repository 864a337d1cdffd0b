package io.tarn.gateway.admin;

import io.tarn.gateway.access.Guard;
import io.tarn.gateway.monitor.Monitor;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.StoreCache;
import java.time.Instant;
import java.util.List;

/** This gateway's totals since its start, for live charts. */
record MetricsCalls(ObjectStore store) {
    List<Route> routes() {
        return List.of(Route.guarded("metrics", Monitor.METRICS_ACTION, this::totals));
    }

    private Json totals(Json request, Guard guard) {
        StoreCache.Reads reads = store.hasCache() ? store.cache().totals().reads() : new StoreCache.Reads(0, 0);
        return new Json()
                .put("atMillis", Instant.now().toEpochMilli())
                .putAll(guard.event().traffic().totals())
                .put("cacheHits", reads.hits())
                .put("cacheMisses", reads.misses());
    }
}
