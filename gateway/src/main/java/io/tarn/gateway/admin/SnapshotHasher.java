package io.tarn.gateway.admin;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.gateway.manifest.InOrder;
import io.tarn.gateway.protocol.Digests;
import io.tarn.metadata.Listing;
import io.tarn.metadata.proto.Snapshot;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.ByteRange;
import io.tarn.objects.Chunk;
import io.tarn.objects.ObjectReader;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.crypto.Protection;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One pass that gives the SHA-256 of each object of a snapshot, in key order and in bounded memory.
 *
 * <p>Keys are listed and read by the snapshot's name, which could be deleted and used again meanwhile. Ids are never
 * reused, so if the name has the same id at the end, it had that id throughout.
 */
final class SnapshotHasher {
    enum Mode {
        /** Takes a blob's recorded digest, and records the ones that it had to compute. */
        REUSE,
        /** Reads every blob, and trusts no record. */
        REREAD
    }

    /** @param sha256 null if the object's bytes are lost */
    record Hashed(String key, long size, @Nullable String sha256) {}

    private static final int PAGE_SIZE = 1000;

    /** About 20 MB. When rereading, a blob that comes up again after this many others is read again. */
    private static final int MAX_REMEMBERED = 100_000;

    /** With the page size, this bounds the work that a crash would lose. */
    private static final long RECORD_EVERY_BYTES = 1L << 30;

    private final ObjectStore store;
    private final Snapshot snapshot;
    private final Mode mode;
    private final Runnable checkClient;
    private final LongAdder doneBytes = new LongAdder();
    private final LongAdder readBytes = new LongAdder();

    /** By blob, the least recently used first. Only the calling thread touches it. */
    private final LinkedHashMap<Long, CompletableFuture<ByteString>> remembered = new LinkedHashMap<>(16, 0.75f, true);

    /** Guarded by this object's lock, as is the count. */
    private final Map<Long, ByteString> unrecorded = new HashMap<>();

    private long unrecordedBytes;

    /** @param checkClient throws once nobody waits for the answer */
    SnapshotHasher(ObjectStore store, Snapshot snapshot, Mode mode, Runnable checkClient) {
        this.store = store;
        this.snapshot = snapshot;
        this.mode = mode;
        this.checkClient = checkClient;
    }

    Json progress() {
        return new Json()
                .put("doneBytes", doneBytes.sum())
                .put("totalBytes", snapshot.getTotals().getBytes());
    }

    /** Returns how many bytes it read. */
    long run(Consumer<Hashed> results) {
        try (InOrder<Hashed> work = new InOrder<>(results)) {
            Listing<StoredObject> page = page("");
            start(page, work);
            while (page.truncated()) {
                page = page(page.last());
                start(page, work);
            }
            work.finish();
        } finally {
            record();
        }
        checkSameSnapshot();
        return readBytes.sum();
    }

    private Listing<StoredObject> page(String after) {
        return store.namespace().keys().list(snapshot.getName(), new Listing.Query("", "", after, PAGE_SIZE));
    }

    private void start(Listing<StoredObject> page, InOrder<Hashed> work) {
        for (Listing.Entry<StoredObject> entry : page.entries()) {
            if (Protection.of(entry.value().getEncryption()).needsCustomerKey()) {
                throw new StoreException(
                        Reason.INVALID_ARGUMENT,
                        "'" + entry.key()
                                + "' is encrypted with a customer's key (SSE-C), so the store cannot hash it.");
            }
            long size = entry.value().getSize();
            CompletableFuture<ByteString> mine = new CompletableFuture<>();
            // Tasks start in order, so whoever waits for an earlier one waits for one that is running.
            CompletableFuture<ByteString> earlier =
                    remembered.putIfAbsent(entry.value().getBlob(), mine);
            if (remembered.size() > MAX_REMEMBERED) {
                remembered.pollFirstEntry();
            }
            work.add(() -> {
                if (earlier == null) {
                    var _ = mine.completeAsync(() -> digest(entry, work), Runnable::run);
                }
                ByteString digest = (earlier == null ? mine : earlier).join();
                doneBytes.add(earlier == null ? 0 : size);
                return new Hashed(entry.key(), size, digest.isEmpty() ? null : Digests.hex(digest.toByteArray()));
            });
        }
    }

    /** Empty if the bytes are lost. */
    private ByteString digest(Listing.Entry<StoredObject> entry, InOrder<Hashed> work) {
        StoredObject object = entry.value();
        ByteString digest = mode == Mode.REUSE ? store.namespace().blobs().sha256(object.getBlob()) : ByteString.EMPTY;
        if (!digest.isEmpty()) {
            doneBytes.add(object.getSize());
            return digest;
        }
        try {
            digest = read(entry, work);
        } catch (StoreException e) {
            checkSameSnapshot();
            if (e.reason() != Reason.DATA_LOST) {
                throw e;
            }
            return ByteString.EMPTY;
        }
        if (mode == Mode.REUSE && object.getSize() > 0) {
            recordSoon(object, digest);
        }
        return digest;
    }

    private ByteString read(Listing.Entry<StoredObject> entry, InOrder<Hashed> work) {
        MessageDigest digest = Digests.sha256();
        try (ObjectReader reader =
                store.read(snapshot.getName(), entry.key(), found -> whole(found.object(), entry.value()))) {
            while (reader.remaining() > 0) {
                checkClient.run();
                work.checkOpen();
                try (Chunk chunk = Objects.requireNonNull(reader.next())) {
                    doneBytes.add(chunk.bytes().remaining());
                    readBytes.add(chunk.bytes().remaining());
                    digest.update(chunk.bytes());
                }
            }
        }
        return ByteString.copyFrom(digest.digest());
    }

    /** A digest is recorded for good, so it must be of the very blob that was listed. */
    private ByteRange whole(StoredObject found, StoredObject listed) {
        if (found.getBlob() != listed.getBlob()) {
            throw replaced();
        }
        return new ByteRange(0, found.getSize());
    }

    private synchronized void recordSoon(StoredObject object, ByteString digest) {
        unrecorded.put(object.getBlob(), digest);
        unrecordedBytes += object.getSize();
        if (unrecorded.size() >= PAGE_SIZE || unrecordedBytes >= RECORD_EVERY_BYTES) {
            record();
        }
    }

    private synchronized void record() {
        try {
            if (!unrecorded.isEmpty()) {
                store.namespace().blobs().recordSha256(unrecorded);
            }
        } catch (StoreException e) {
            // A full store can still prove what it holds. It only has to hash again next time.
            if (e.reason() != Reason.STORAGE_FULL) {
                throw e;
            }
        }
        unrecorded.clear();
        unrecordedBytes = 0;
    }

    private void checkSameSnapshot() {
        if (store.namespace().snapshots().get(snapshot.getName()).getId() != snapshot.getId()) {
            throw replaced();
        }
    }

    private StoreException replaced() {
        return new StoreException(
                Reason.CONFLICT, snapshot.getName() + " was deleted and made again while it was being read.");
    }
}
