package io.tarn.gateway.access;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException;
import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.metadata.Names;
import io.tarn.metadata.Namespace;
import io.tarn.objects.ObjectStore;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;

/** Gives each request its {@link Guard}, and keeps the buckets' rules compiled between requests. */
public final class Authorizer {
    private final Namespace namespace;
    private final InstantSource clock;

    /** By the identity of a bucket's settings, which the namespace replaces when they change. So none is ever stale. */
    private final Cache<Map<String, ByteString>, BucketRules> compiled =
            Caffeine.newBuilder().weakKeys().build();

    public Authorizer(ObjectStore store, InstantSource clock) {
        this.namespace = store.namespace();
        this.clock = clock;
    }

    public Guard guard(Caller caller, S3Request request, Exchange exchange) {
        exchange.event().by(caller);
        return new Guard(this, new RequestFacts(caller, request, exchange, clock, _ -> List.of()));
    }

    Namespace namespace() {
        return namespace;
    }

    /** A snapshot has its bucket's, whether or not it exists. */
    BucketRules rulesOf(String bucket) {
        try {
            Map<String, ByteString> settings = namespace.buckets().settings(Names.bucketOf(bucket));
            return settings.isEmpty() ? BucketRules.PRIVATE : compiled.get(settings, BucketRules::of);
        } catch (StoreException e) {
            if (e.reason() != StoreException.Reason.NO_SUCH_BUCKET) {
                throw e;
            }
            return BucketRules.PRIVATE;
        }
    }
}
