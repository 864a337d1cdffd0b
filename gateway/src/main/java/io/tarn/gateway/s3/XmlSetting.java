package io.tarn.gateway.s3;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.protobuf.ByteString;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.objects.ObjectStore;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A bucket's setting that requests consult. It is stored as a version byte and the XML that set it. */
final class XmlSetting<T> {
    private static final byte VERSION = 1;
    private static final int MAX_BYTES = 64 << 10;
    private static final int MOST_PARSED_BYTES = 2 << 20;

    private final String name;
    private final String root;
    private final Function<XmlElement, T> reader;
    // By content, so none goes stale.
    private final Cache<ByteString, T> parsed = Caffeine.newBuilder()
            .maximumWeight(MOST_PARSED_BYTES)
            .<ByteString, T>weigher((stored, _) -> stored.size())
            .executor(Runnable::run)
            .build();

    /** @param reader refuses a document that is not valid */
    XmlSetting(String name, String root, Function<XmlElement, T> reader) {
        this.name = name;
        this.root = root;
        this.reader = reader;
    }

    @Nullable
    T of(ObjectStore store, String bucket) {
        ByteString stored = store.namespace().buckets().settings(bucket).get(name);
        return stored == null ? null : parsed.get(stored, this::parse);
    }

    void put(ObjectStore store, Call call) {
        if (call.body().length > MAX_BYTES) {
            throw S3Error.MaxMessageLengthExceeded.because("A " + root + " may have at most 64 KiB.");
        }
        ByteString stored = ByteString.copyFrom(new byte[] {VERSION}).concat(ByteString.copyFrom(call.body()));
        parsed.put(stored, parse(stored));
        store.namespace().buckets().putSetting(call.bucket(), name, stored);
        call.exchange().reply(200);
    }

    void delete(ObjectStore store, Call call) {
        store.namespace().buckets().putSetting(call.bucket(), name, null);
        call.exchange().reply(204);
    }

    private T parse(ByteString stored) {
        if (stored.byteAt(0) != VERSION) {
            throw S3Error.InternalError.because(
                    "The bucket's " + root + " has format " + stored.byteAt(0) + ", but this release reads format 1.");
        }
        return reader.apply(XmlElement.parse(stored.substring(1).toByteArray(), root));
    }
}
