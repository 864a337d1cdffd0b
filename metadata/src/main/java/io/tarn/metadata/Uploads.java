package io.tarn.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import io.tarn.cluster.Cursor;
import io.tarn.cluster.Key;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Checksum;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Condition;
import io.tarn.metadata.proto.Extent;
import io.tarn.metadata.proto.LegalHold;
import io.tarn.metadata.proto.Part;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Upload;
import io.tarn.metadata.proto.UploadName;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Multipart uploads. Each part's row is one reference to its blob. */
public final class Uploads {
    private final Log log;

    Uploads(Log log) {
        this.log = log;
    }

    /** Takes a draft with the key and what the object should have, and returns the upload's id. */
    public String start(String bucket, Upload upload) {
        return log.submitGrowth(Command.newBuilder()
                        .setStartUpload(Command.StartUpload.newBuilder()
                                .setBucket(bucket)
                                .setUpload(upload)))
                .getText();
    }

    public Upload get(UploadName name) {
        return log.read(view -> require(view, name));
    }

    /** As {@link #get}, but throws what adding this part would throw now, so that it is refused before its body. */
    public Upload getForPart(UploadName name, int number, long size) {
        return log.read(view -> {
            Bucket bucket = Buckets.require(view, name.getBucket());
            Upload upload = require(view, bucket, name);
            if (bucket.hasQuota()) {
                Part replaced = view.get(partKey(upload.getId(), number), Part.parser());
                Quotas.checkRoomForBytes(view, bucket, size - (replaced == null ? 0 : replaced.getSize()));
            }
            return upload;
        });
    }

    /** The object that this upload became, while that is still what its key holds. */
    public @Nullable StoredObject completed(UploadName name) {
        return log.read(view -> completed(view, name));
    }

    /** In order, starting after a part number. */
    public List<Part> parts(UploadName name, int after, int limit) {
        return log.read(view -> {
            String id = require(view, Buckets.describe(view, name.getBucket()), name)
                    .getId();
            return Records.under(view, partsOf(id).bytes(), partKey(id, after + 1L), limit, Part.parser());
        });
    }

    /**
     * By key, then by age.
     *
     * @param afterId if not empty, the page starts with the later uploads of the query's {@code after} key
     */
    public Listing<Upload> list(String bucket, Listing.Query query, String afterId) {
        return log.read(view -> {
            long id = Buckets.describe(view, bucket).getId();
            byte[] prefix = Table.UPLOAD
                    .key(id)
                    .textPrefix(query.prefix().getBytes(UTF_8))
                    .bytes();
            byte[] after =
                    afterId.isEmpty() ? Key.afterPrefix(key(id, query.after(), "")) : key(id, query.after(), afterId);
            try (Cursor cursor = view.scan(Listing.start(prefix, after), Key.afterPrefix(prefix))) {
                return Listing.of(query, new UploadSource(id, cursor), UnaryOperator.identity());
            }
        });
    }

    /** Publishes synced bytes as a part, in place of any with that number. Its blob and time are filled in. */
    public void putPart(UploadName name, Part part, List<Extent> extents) {
        log.submitGrowth(Command.newBuilder()
                .setPutPart(Command.PutPart.newBuilder()
                        .setUpload(name)
                        .setPart(part)
                        .addAllExtents(extents)));
    }

    /**
     * Makes the object and ends the upload, in one step. Doing so again returns the same object.
     *
     * @param parts as {@link #parts} gave them: {@code INVALID_PART} if one has since been replaced by other bytes
     */
    public StoredObject complete(
            UploadName name, List<Part> parts, ByteString md5, Checksum checksum, Condition condition) {
        Command.CompleteUpload.Builder complete = Command.CompleteUpload.newBuilder()
                .setUpload(name)
                .setMd5(md5)
                .setChecksum(checksum)
                .setCondition(condition);
        parts.forEach(part -> complete.addParts(contentOf(part)));
        return log.submit(Command.newBuilder().setCompleteUpload(complete)).getObject();
    }

    public void abort(UploadName name) {
        log.submit(Command.newBuilder().setAbortUpload(name));
    }

    static String start(Transaction tx, Command.StartUpload start) {
        Bucket bucket = Buckets.require(tx, start.getBucket());
        if (start.getUpload().hasRetention() || start.getUpload().getLegalHold() != LegalHold.NEVER_SET) {
            Locks.requireEnabled(bucket);
        }
        Quotas.checkRoomForObject(tx, bucket, start.getUpload().getKey(), 0);
        // Sorts by age. The time keeps an id from an earlier store at this address from matching.
        String id = HexFormat.of().toHexDigits(Table.UPLOAD.nextId(tx))
                + HexFormat.of().toHexDigits(tx.timeMillis());
        Upload upload = start.getUpload().toBuilder()
                .setId(id)
                .clearInputs()
                .addAllInputs(Citations.resolve(tx, start.getUpload().getHeadersList()))
                .setStartedMillis(tx.timeMillis())
                .build();
        tx.put(key(bucket.getId(), upload.getKey(), id), upload);
        return id;
    }

    static void putPart(Transaction tx, Command.PutPart put) {
        Bucket bucket = Buckets.require(tx, put.getUpload().getBucket());
        byte[] key = partKey(
                require(tx, bucket, put.getUpload()).getId(), put.getPart().getNumber());
        Part replaced = tx.get(key, Part.parser());
        long moreBytes = put.getPart().getSize() - (replaced == null ? 0 : replaced.getSize());
        Quotas.checkRoomForBytes(tx, bucket, moreBytes);
        Quotas.addUploadBytes(tx, bucket.getId(), moreBytes);
        long blob = Blobs.create(tx, put.getExtentsList());
        Blobs.retain(tx, blob);
        tx.put(
                key,
                put.getPart().toBuilder()
                        .setBlob(blob)
                        .setModifiedSeconds(tx.timeMillis() / 1000)
                        .build());
        if (replaced != null) {
            Blobs.release(tx, replaced.getBlob());
        }
    }

    static StoredObject complete(Transaction tx, Command.CompleteUpload complete) {
        UploadName name = complete.getUpload();
        StoredObject done = completed(tx, name);
        if (done != null) {
            return done;
        }
        Upload upload = require(tx, name);
        Citations.checkNotDeleted(tx, upload.getInputsList());
        List<Part> parts = new ArrayList<>();
        for (Part wanted : complete.getPartsList()) {
            Part part = tx.get(partKey(upload.getId(), wanted.getNumber()), Part.parser());
            if (part == null || !contentOf(part).equals(wanted)) {
                throw new StoreException(
                        Reason.INVALID_PART, "Part " + wanted.getNumber() + " is missing or has another ETag.");
            }
            parts.add(part.toBuilder().clearMd5().clearModifiedSeconds().build());
        }
        StoredObject.Builder object = StoredObject.newBuilder()
                .setSize(parts.stream().mapToLong(Part::getSize).sum())
                .setMd5(complete.getMd5())
                .setPartCount(parts.size())
                .setBlob(Blobs.join(tx, parts))
                .setChecksum(complete.getChecksum())
                .addAllHeaders(upload.getHeadersList())
                .addAllInputs(upload.getInputsList())
                .setAccess(upload.getAccess())
                .setEncryption(upload.getEncryption())
                .addAllTags(upload.getTagsList())
                .setLegalHold(upload.getLegalHold())
                .setStorageClass(upload.getStorageClass())
                .setUploadId(upload.getId());
        if (upload.hasRetention()) {
            object.setRetention(upload.getRetention());
        }
        long savedBytes = parts.stream()
                .mapToLong(part -> part.getCompressed().getSavedBytes())
                .sum();
        if (savedBytes != 0) {
            object.getCompressedBuilder().setSavedBytes(savedBytes);
        }
        StoredObject published = Keys.publish(tx, name.getBucket(), name.getKey(), object, complete.getCondition());
        abort(tx, name);
        return published;
    }

    static void abort(Transaction tx, UploadName name) {
        drop(tx, Buckets.require(tx, name.getBucket()).getId(), require(tx, name));
    }

    /** Drops one upload of a deleted bucket. Returns the rows that it took, or 0 if none was left. */
    static int dropOne(Transaction tx, long bucket) {
        byte[] prefix = Table.UPLOAD.row(bucket);
        List<Upload> first = Records.under(tx, prefix, prefix, 1, Upload.parser());
        return first.isEmpty() ? 0 : drop(tx, bucket, first.getFirst());
    }

    private static int drop(Transaction tx, long bucket, Upload upload) {
        List<Part> parts = Records.under(tx, partsOf(upload.getId()).bytes(), Part.parser());
        for (Part part : parts) {
            tx.delete(partKey(upload.getId(), part.getNumber()));
            Blobs.release(tx, part.getBlob());
        }
        Quotas.addUploadBytes(
                tx, bucket, -parts.stream().mapToLong(Part::getSize).sum());
        tx.delete(key(bucket, upload.getKey(), upload.getId()));
        return 1 + parts.size();
    }

    private static @Nullable StoredObject completed(View view, UploadName name) {
        Buckets.require(view, name.getBucket());
        StoredObject object = Keys.find(view, name.getBucket(), name.getKey());
        return object != null && !name.getId().isEmpty() && object.getUploadId().equals(name.getId()) ? object : null;
    }

    private static Upload require(View view, UploadName name) {
        return require(view, Buckets.require(view, name.getBucket()), name);
    }

    private static Upload require(View view, Bucket bucket, UploadName name) {
        Upload upload = view.get(key(bucket.getId(), name.getKey(), name.getId()), Upload.parser());
        if (upload == null) {
            throw new StoreException(
                    Reason.NO_SUCH_UPLOAD,
                    "The specified upload does not exist. It may have been aborted or completed.");
        }
        return upload;
    }

    /** What a retried upload of the same part leaves the same. */
    private static Part contentOf(Part part) {
        return part.toBuilder()
                .clearBlob()
                .clearModifiedSeconds()
                .clearEncryption()
                .clearCompressed()
                .build();
    }

    private static byte[] key(long bucket, String key, String id) {
        return Table.UPLOAD
                .key(bucket)
                .text(key.getBytes(UTF_8))
                .tail(id.getBytes(UTF_8))
                .bytes();
    }

    private static Key partsOf(String id) {
        return Table.PART.key().text(id.getBytes(UTF_8));
    }

    private static byte[] partKey(String id, long number) {
        return partsOf(id).number(number).bytes();
    }

    private static final class UploadSource implements Listing.Source<Upload> {
        private final long bucket;
        private final Cursor cursor;
        private @Nullable Upload upload;

        UploadSource(long bucket, Cursor cursor) {
            this.bucket = bucket;
            this.cursor = cursor;
        }

        @Override
        public boolean next() {
            if (!cursor.valid()) {
                return false;
            }
            upload = cursor.value(Upload.parser());
            cursor.next();
            return true;
        }

        @Override
        public byte[] key() {
            return value().getKeyBytes().toByteArray();
        }

        @Override
        public Upload value() {
            return Objects.requireNonNull(upload);
        }

        @Override
        public void seek(byte[] key) {
            byte[] target = Table.UPLOAD.key(bucket).textPrefix(key).bytes();
            if (cursor.valid() && Arrays.compareUnsigned(cursor.key(), target) < 0) {
                cursor.seek(target);
            }
        }
    }
}
