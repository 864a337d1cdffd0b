package io.tarn.objects;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException;
import io.tarn.metadata.Expiry;
import io.tarn.metadata.LifecyclePass;
import io.tarn.metadata.Namespace;
import io.tarn.metadata.Recount;
import io.tarn.metadata.proto.Checksum;
import io.tarn.metadata.proto.Condition;
import io.tarn.metadata.proto.Deletion;
import io.tarn.metadata.proto.Header;
import io.tarn.metadata.proto.Lifecycle;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Upload;
import io.tarn.metadata.proto.UploadName;
import io.tarn.objects.crypto.DataKey;
import io.tarn.objects.crypto.Protection;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** A real store that compacts any waste and deletes with no grace, so that a lost reference shows at once. */
final class TestStore implements AutoCloseable {
    static final Condition ALWAYS = Condition.getDefaultInstance();
    static final Checksum NO_CHECKSUM = Checksum.getDefaultInstance();

    private final StoreConfig config;
    ObjectStore store;
    /** Of the objects and uploads that are begun from now on. */
    Protection protection = Protection.NONE;

    TestStore(Path dir) {
        this(StoreConfig.in(dir));
    }

    TestStore(StoreConfig config) {
        this(config, new StoreConfig.Upkeep(4 << 20, Duration.ZERO, Duration.ZERO, 0));
    }

    TestStore(StoreConfig config, StoreConfig.Upkeep upkeep) {
        this.config = config.with(upkeep);
        open();
    }

    static ByteString random(long seed, int size) {
        byte[] bytes = new byte[size];
        new Random(seed).nextBytes(bytes);
        return ByteString.copyFrom(bytes);
    }

    /** Runs of noise, of zeros and of words, from a few bytes to several frames long. */
    static ByteString mixed(long seed, int size) {
        Random random = new Random(seed);
        byte[] bytes = new byte[size];
        for (int at = 0; at < size; ) {
            int kind = random.nextInt(5);
            for (int end = Math.min(size, at + 1 + random.nextInt(1 << random.nextInt(8, 19))); at < end; at++) {
                bytes[at] = (byte) (kind == 0 ? random.nextInt() : kind == 1 ? 0 : 'a' + random.nextInt(8));
            }
        }
        return ByteString.copyFrom(bytes);
    }

    static ByteString text(String text) {
        return ByteString.copyFrom(text, UTF_8);
    }

    static List<Header> inputs(String snapshots) {
        return List.of(Header.newBuilder()
                .setName("x-amz-meta-tarn-inputs")
                .setValue(snapshots)
                .build());
    }

    static StoreException refused(StoreException.Reason reason, Runnable call) {
        StoreException refusal = catchThrowableOfType(StoreException.class, call::run);
        assertThat(refusal).as("a refusal with %s", reason).isNotNull();
        assertThat(refusal.reason()).as(refusal.getMessage()).isEqualTo(reason);
        return refusal;
    }

    private void open() {
        try {
            store = ObjectStore.open(config);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void restart() {
        store.close();
        open();
    }

    Namespace names() {
        return store.namespace();
    }

    Recount recount() {
        return new Recount(names());
    }

    /** Collects and compacts everything, then counts every reference again. */
    void collect() {
        store.settle();
        recount().check();
    }

    StagedBlob stage(String bucket, ByteString content) {
        Staging.Target target = Staging.Target.object(bucket, store.keyring().newKey(protection, null));
        return store.staging().stage(target, sourceOf(content), content.size());
    }

    static ByteSource sourceOf(ByteString content) {
        ByteBuffer rest = content.asReadOnlyByteBuffer();
        return into -> {
            int count = Math.min(rest.remaining(), into.remaining());
            into.put(rest.slice(rest.position(), count));
            rest.position(rest.position() + count);
            return count == 0 ? -1 : count;
        };
    }

    void put(String bucket, String key, ByteString content) {
        put(bucket, key, content, List.of(), ALWAYS);
    }

    void put(String bucket, String key, ByteString content, List<Header> headers, Condition condition) {
        try (StagedBlob blob = stage(bucket, content)) {
            blob.publishObject(
                    bucket,
                    key,
                    StoredObject.newBuilder().addAllHeaders(headers).build(),
                    condition);
        }
    }

    void copy(String fromBucket, String fromKey, String bucket, String key) {
        StoredObject source = names().keys().get(fromBucket, fromKey);
        names().keys()
                .copy(
                        fromBucket,
                        fromKey,
                        source,
                        bucket,
                        key,
                        StoredObject.newBuilder()
                                .addAllHeaders(source.getHeadersList())
                                .setChecksum(source.getChecksum())
                                .build(),
                        ALWAYS);
    }

    void delete(String bucket, String key) {
        names().keys().delete(bucket, List.of(Deletion.newBuilder().setKey(key).build()));
    }

    String snapshot(String name) {
        return names().snapshots().create(name, "tester", "").getName();
    }

    UploadName startUpload(String bucket, String key, List<Header> headers) {
        Upload.Builder upload = Upload.newBuilder().setKey(key).addAllHeaders(headers);
        DataKey dataKey = store.keyring().newKey(protection, null);
        if (dataKey != null) {
            upload.setEncryption(dataKey.envelope());
        }
        String id = names().uploads().start(bucket, upload.build());
        return UploadName.newBuilder().setBucket(bucket).setKey(key).setId(id).build();
    }

    void putPart(UploadName upload, int number, ByteString content) {
        DataKey key = store.keyring().unlock(names().uploads().get(upload).getEncryption(), null);
        Staging.Target target = new Staging.Target(upload.getBucket(), key, number);
        try (StagedBlob blob = store.staging().stage(target, sourceOf(content), content.size())) {
            blob.publishPart(upload, number, NO_CHECKSUM);
        }
    }

    /** Completes with the first parts, and leaves any others unused. */
    StoredObject complete(UploadName upload, int partCount) {
        return names().uploads()
                .complete(
                        upload,
                        names().uploads().parts(upload, 0, partCount),
                        text(upload.getId()),
                        NO_CHECKSUM,
                        ALWAYS);
    }

    ObjectReader open(String bucket, String key) {
        return store.read(bucket, key, found -> new ByteRange(0, found.object().getSize()));
    }

    ByteString get(String bucket, String key) {
        return drain(open(bucket, key));
    }

    ByteString get(String bucket, String key, String version) {
        return drain(store.direct()
                .read(
                        bucket,
                        key,
                        version,
                        found -> new ByteRange(0, found.object().getSize())));
    }

    void setLifecycle(String bucket, Lifecycle.Rule... rules) {
        names().buckets()
                .putSetting(
                        bucket,
                        Expiry.SETTING,
                        Lifecycle.newBuilder()
                                .addAllRules(List.of(rules))
                                .build()
                                .toByteString());
    }

    void runLifecycle(int daysFromNow) {
        finish(names().lifecyclePass(Clock.offset(Clock.systemUTC(), Duration.ofDays(daysFromNow))));
    }

    static void finish(LifecyclePass pass) {
        for (int steps = 0; pass.step(); steps++) {
            assertThat(steps).isLessThan(1000);
        }
    }

    static ByteString drain(ObjectReader reader) {
        try (reader) {
            List<ByteString> pieces = new ArrayList<>();
            for (Chunk chunk = reader.next(); chunk != null; chunk = reader.next()) {
                pieces.add(ByteString.copyFrom(chunk.bytes()));
                chunk.close();
            }
            return ByteString.copyFrom(pieces);
        }
    }

    @Override
    public void close() {
        store.close();
    }
}
