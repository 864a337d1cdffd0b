package io.tarn.gateway.s3;

import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.http.HttpDates;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.metadata.Located;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Part;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.ByteRange;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.crypto.CustomerKey;
import io.tarn.objects.crypto.DataKey;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a GET or HEAD gets of an object, once its conditions, range and part number are applied.
 *
 * @param part the part that was asked for by number, if the object has parts
 * @param start where a tar member starts in its archive; {@code object} and {@code range} are then the member's
 */
record Selection(
        Bucket bucket,
        StoredObject object,
        int status,
        ByteRange range,
        @Nullable Part part,
        long start) {
    private static final int WHOLE = 200;
    private static final int PARTIAL = 206;
    private static final int NOT_MODIFIED = 304;

    static Selection of(ObjectStore store, Call call, @Nullable CustomerKey customerKey, Located found) {
        DataKey key = Sse.verify(store, found.object().getEncryption(), customerKey);
        Selection chosen = of(call, customerKey, found);
        return key == null ? chosen : chosen.revealing(key);
    }

    private Selection revealing(DataKey key) {
        return new Selection(
                bucket, Sse.reveal(key, object), status, range, part == null ? null : Sse.reveal(key, part), start);
    }

    private static Selection of(Call call, @Nullable CustomerKey customerKey, Located found) {
        String member = call.request().query("member");
        if (member == null) {
            return of(call, found, found.object(), 0);
        }
        if (call.request().query("partNumber") != null) {
            throw S3Error.InvalidRequest.because("A tar member has no parts.");
        }
        ByteRange place = call.readPath().with(customerKey).findMember(found, member);
        if (place == null) {
            throw S3Error.NoSuchKey.because("The archive has no regular file of that name.")
                    .with("Member", member);
        }
        // It keeps the archive's ETag and time, which change whenever it does, but not what describes other bytes.
        StoredObject object = found.object().toBuilder()
                .setSize(place.length())
                .clearChecksum()
                .clearHeaders()
                .build();
        return of(call, found, object, place.offset());
    }

    ByteRange rangeInObject() {
        return start == 0 ? range : new ByteRange(start + range.offset(), range.length());
    }

    private static Selection of(Call call, Located found, StoredObject object, long start) {
        S3Request request = call.request();
        if (!ReadConditions.ofRead(request).wantBody(object)) {
            return new Selection(found.bucket(), object, NOT_MODIFIED, ByteRange.NOTHING, null, start);
        }
        String rangeHeader = request.header("range");
        if (request.query("partNumber") != null) {
            if (rangeHeader != null) {
                throw S3Error.InvalidRequest.because(
                        "Cannot specify both Range header and partNumber query parameter.");
            }
            return ofPart(found, call.partNumber());
        }
        ByteRange range = rangeHeader != null && ReadConditions.rangeApplies(request.header("if-range"), object)
                ? Ranges.ofHeader(rangeHeader, object.getSize())
                : null;
        return range == null
                ? new Selection(found.bucket(), object, WHOLE, new ByteRange(0, object.getSize()), null, start)
                : new Selection(found.bucket(), object, PARTIAL, range, null, start);
    }

    /** Parts count from 1 in the finished object, whatever numbers they were uploaded under. */
    private static Selection ofPart(Located found, int number) {
        List<Part> parts = found.parts();
        if (number > Math.max(1, parts.size())) {
            throw S3Error.InvalidPartNumber.because("The requested partnumber is not satisfiable")
                    .with("PartNumberRequested", number)
                    .with("ActualPartCount", Math.max(1, parts.size()));
        }
        long offset = found.startOfPart(number - 1);
        Part part = parts.isEmpty() ? null : parts.get(number - 1);
        long length = part == null ? found.object().getSize() : part.getSize();
        return new Selection(
                found.bucket(), found.object(), length == 0 ? WHOLE : PARTIAL, new ByteRange(offset, length), part, 0);
    }

    /** Sets the reply's status and headers. */
    void beginReply(ObjectStore store, Call call) {
        Exchange exchange = call.exchange();
        exchange.header("ETag", ETags.of(object));
        exchange.header("Last-Modified", HttpDates.format(object.getModifiedSeconds()));
        Target.sendVersion(call, Target.VERSION_HEADER, bucket, object);
        if (status == NOT_MODIFIED) {
            ObjectHeaders.sendCaching(object.getHeadersList(), exchange);
            return;
        }
        exchange.header("Accept-Ranges", "bytes");
        ObjectHeaders.send(object.getHeadersList(), call.request(), exchange);
        Sse.describe(object.getEncryption(), call);
        LockFields.send(call, object);
        StorageClasses.describe(object, call);
        LifecycleOperations.sendExpiration(store, call, bucket, object);
        if (object.getTagsCount() > 0
                && call.may(
                        "s3:GetObjectTagging",
                        call.bucket(),
                        call.key(),
                        call.request().query("versionId"))) {
            exchange.header("x-amz-tagging-count", Integer.toString(object.getTagsCount()));
        }
        if (status == PARTIAL) {
            exchange.header("Content-Range", Ranges.contentRange(range, object.getSize()));
        }
        if (part != null) {
            exchange.header("x-amz-mp-parts-count", Integer.toString(object.getPartCount()));
        }
        if ("ENABLED".equalsIgnoreCase(call.request().amz("x-amz-checksum-mode"))) {
            sendChecksum(exchange);
        }
        exchange.beginReply(status, range.length());
    }

    /** Clients compare a checksum with the bytes of this reply, so it must describe exactly those. */
    private void sendChecksum(Exchange exchange) {
        if (part != null && Checksums.isSet(object.getChecksum())) {
            Checksums.send(Checksums.value(part.getChecksum()), exchange);
            exchange.header(Checksums.TYPE_HEADER, Checksums.type(object.getChecksum()));
        } else if (range.length() == object.getSize()) {
            Checksums.send(object, exchange);
        }
    }
}
