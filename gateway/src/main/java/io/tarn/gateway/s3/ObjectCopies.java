package io.tarn.gateway.s3;

import io.tarn.cluster.StoreException;
import io.tarn.gateway.payload.ChecksumAlgorithm;
import io.tarn.gateway.payload.ChecksumSource;
import io.tarn.gateway.payload.Payload;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.proto.Checksum;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.ByteRange;
import io.tarn.objects.ObjectReader;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.StagedBlob;
import io.tarn.objects.Staging;
import io.tarn.objects.crypto.DataKey;
import io.tarn.objects.crypto.Protection;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** CopyObject. The copy shares its source's bytes, unless it is to have another key or storage class. */
record ObjectCopies(ObjectStore store) {
    void copyObject(Call call) {
        CopySource source = CopySource.of(call.request());
        StoredObject copy = Target.untilUnchanged(() -> copy(call, source));
        NewObjects.announce(store, call, copy);
        XmlWriter xml = new XmlWriter("CopyObjectResult")
                .addTime("LastModified", copy.getModifiedSeconds())
                .add("ETag", ETags.of(copy));
        call.reply(Checksums.write(copy, xml));
    }

    /** Returns the copy, with its checksum in the clear. */
    private StoredObject copy(Call call, CopySource source) {
        boolean replacesHeaders = replaces(call, "x-amz-metadata-directive");
        boolean replacesTags = replaces(call, "x-amz-tagging-directive");
        String algorithm = call.request().amz(Checksums.ALGORITHM_HEADER);
        Protection protection = new EncryptionOperations(store).ofNewObject(call);
        boolean changesNothing = !replacesHeaders
                && !replacesTags
                && source.version() == null
                && algorithm == null
                && protection.equals(Protection.NONE)
                && Sse.sourceKey(call) == null
                && call.request().amz(StorageClasses.HEADER) == null;
        if (changesNothing
                && source.bucket().equals(call.bucket())
                && source.key().equals(call.key())) {
            throw S3Error.InvalidRequest.because("This copy request is illegal because it is trying to copy an object"
                    + " to itself without changing the object's metadata.");
        }
        StoredObject original = source.get(store, call);
        StoredObject.Builder copy = NewObjects.protection(store, call)
                .addAllHeaders(replacesHeaders ? ObjectHeaders.of(call.request()) : original.getHeadersList())
                .addAllTags(replacesTags ? Tagging.ofHeader(call.request()) : original.getTagsList())
                .setChecksum(original.getChecksum());
        boolean keyStays = protection.equals(Protection.of(original.getEncryption()))
                && Objects.equals(Sse.customerKey(call), Sse.sourceKey(call));
        if (!keyStays || copy.getStorageClass() != original.getStorageClass()) {
            ChecksumAlgorithm kind = algorithm == null
                    ? Checksums.algorithm(original.getChecksum())
                    : ChecksumAlgorithm.named(algorithm);
            return rewrite(
                    call, source, original, copy, kind, store.keyring().newKey(protection, Sse.customerKey(call)));
        }
        DataKey key = Sse.verify(store, original.getEncryption(), Sse.sourceKey(call));
        if (algorithm != null && !hasChecksum(original, ChecksumAlgorithm.named(algorithm))) {
            try (ObjectReader reader = read(call, source, original)) {
                Checksum checksum =
                        Checksums.stored(ChecksumAlgorithm.named(algorithm).of(reader));
                copy.setChecksum(key == null ? checksum : key.conceal(checksum));
            }
        }
        return Sse.reveal(
                key,
                store.namespace()
                        .keys()
                        .copy(
                                source.bucket(),
                                source.key(),
                                original,
                                call.bucket(),
                                call.key(),
                                copy.build(),
                                call.writeCondition()));
    }

    /** Under a new data key, so that the source's key opens nothing of the copy. */
    private StoredObject rewrite(
            Call call,
            CopySource source,
            StoredObject original,
            StoredObject.Builder copy,
            ChecksumAlgorithm algorithm,
            @Nullable DataKey key) {
        if (original.getSize() > Payload.MAX_UPLOAD_BYTES) {
            throw S3Error.InvalidRequest.because(
                    "A copy that changes the encryption or the storage class may have at most 5 GiB. Copy it in parts.");
        }
        store.namespace().keys().checkWritable(call.bucket(), call.key(), call.writeCondition(), original.getSize());
        try (ObjectReader reader = read(call, source, original)) {
            ChecksumSource bytes = new ChecksumSource(reader).compute(algorithm);
            try (StagedBlob blob = store.staging()
                    .stage(
                            Staging.Target.object(call.bucket(), key).in(copy.getStorageClass()),
                            bytes,
                            reader.remaining())) {
                copy.setChecksum(Checksums.stored(bytes.result(algorithm)));
                return Sse.reveal(
                        key, blob.publishObject(call.bucket(), call.key(), copy.build(), call.writeCondition()));
            }
        }
    }

    private static boolean replaces(Call call, String directive) {
        return switch (call.request().amzHeaders().getOrDefault(directive, "COPY")) {
            case "COPY" -> false;
            case "REPLACE" -> true;
            default -> throw S3Error.InvalidArgument.because(directive + " must be COPY or REPLACE.");
        };
    }

    private static boolean hasChecksum(StoredObject object, ChecksumAlgorithm algorithm) {
        Checksum known = object.getChecksum();
        return Checksums.isSet(known) && Checksums.algorithm(known) == algorithm && !known.getComposite();
    }

    private ObjectReader read(Call call, CopySource source, StoredObject original) {
        return source.read(store, call, found -> {
            if (!found.equals(original)) {
                throw new StoreException(
                        StoreException.Reason.CONFLICT, "The source changed while it was being copied.");
            }
            return new ByteRange(0, original.getSize());
        });
    }
}
