package io.tarn.gateway.s3;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException;
import io.tarn.gateway.payload.ChecksumAlgorithm;
import io.tarn.gateway.payload.ChecksumValue;
import io.tarn.gateway.payload.Payload;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.Text;
import io.tarn.gateway.protocol.UriCodec;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.Uploads;
import io.tarn.metadata.proto.Checksum;
import io.tarn.metadata.proto.Part;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Upload;
import io.tarn.metadata.proto.UploadName;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.crypto.DataKey;
import io.tarn.objects.crypto.Protection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns the parts that a client lists into an object. It moves no bytes, so it answers at once. */
record MultipartCompletion(ObjectStore store) {
    private static final long MIN_PART_BYTES = 5 << 20;

    /** If the upload named no algorithm, AWS lets a completion carry one of these and does not check it. */
    private static final Set<ChecksumAlgorithm> TOLERATED =
            Set.of(ChecksumAlgorithm.CRC32, ChecksumAlgorithm.CRC32C, ChecksumAlgorithm.SHA1, ChecksumAlgorithm.SHA256);

    private record Listed(long number, ByteString md5, XmlElement element) {}

    void completeMultipartUpload(Call call) {
        // Here a checksum header describes the object, not this request's body.
        Payload payload = new Payload(call.request(), call.caller(), call.exchange()::read, null);
        List<Listed> listed = parse(XmlElement.parse(payload.readDocument(call.heap()), "CompleteMultipartUpload"));
        ByteString md5 = ChecksumAlgorithm.MD5
                .of(ByteString.copyFrom(listed.stream().map(Listed::md5).toList()))
                .value();
        StoredObject object;
        try {
            object = complete(call, listed, md5);
        } catch (StoreException e) {
            // A client that missed the first reply must not be told that its object does not exist.
            object = e.reason() == StoreException.Reason.NO_SUCH_UPLOAD
                    ? store.namespace().uploads().completed(call.uploadName())
                    : null;
            if (object == null) {
                throw e;
            }
        }
        if (!object.getMd5().equals(md5)) {
            throw S3Error.NoSuchUpload.because("The upload was already completed with other parts.");
        }
        NewObjects.announce(store, call, object);
        XmlWriter xml = new XmlWriter("CompleteMultipartUploadResult")
                .add(
                        "Location",
                        call.exchange().origin()
                                + UriCodec.encodePath(call.request().path()))
                .add("Bucket", call.bucket())
                .add("Key", call.key())
                .add("ETag", ETags.of(object));
        DataKey key = Sse.verifyForChecksums(store, call, object.getEncryption(), false);
        call.reply(isConcealed(object.getEncryption(), key) ? xml : Checksums.write(Sse.reveal(key, object), xml));
    }

    private static boolean isConcealed(ByteString encryption, @Nullable DataKey key) {
        return key == null && Protection.of(encryption).needsCustomerKey();
    }

    private static List<Listed> parse(XmlElement document) {
        List<Listed> listed = new ArrayList<>();
        for (XmlElement part : document.all("Part")) {
            long number = Text.number(part.required("PartNumber").strip());
            if (number < 0) {
                throw XmlElement.malformed("a PartNumber is not a number");
            }
            if (!listed.isEmpty() && number <= listed.getLast().number()) {
                throw S3Error.InvalidPartOrder.because("The list of parts was not in ascending order.");
            }
            try {
                byte[] md5 = HexFormat.of()
                        .parseHex(ETags.unquote(part.required("ETag").strip()));
                listed.add(new Listed(number, ByteString.copyFrom(md5), part));
            } catch (IllegalArgumentException notHex) {
                listed.add(new Listed(number, ByteString.EMPTY, part));
            }
        }
        if (listed.isEmpty()) {
            throw XmlElement.malformed("it lists no parts");
        }
        return listed;
    }

    private StoredObject complete(Call call, List<Listed> listed, ByteString md5) {
        Uploads uploads = store.namespace().uploads();
        UploadName name = call.uploadName();
        Upload upload = uploads.get(name);
        Checksum requested = upload.getChecksum();
        boolean claims = ChecksumAlgorithm.inHeaders(call.request()) != null;
        DataKey key = Sse.verifyForChecksums(store, call, upload.getEncryption(), Checksums.isSet(requested) || claims);
        List<Part> parts = match(listed, uploads.parts(name, 0, Call.MAX_PARTS), requested);
        checkSizes(call, parts);
        Checksum checksum = Checksum.getDefaultInstance();
        if (!isConcealed(upload.getEncryption(), key)) {
            List<Part> revealed =
                    parts.stream().map(part -> Sse.reveal(key, part)).toList();
            for (int i = 0; i < parts.size(); i++) {
                checkPartChecksum(listed.get(i), Checksums.value(revealed.get(i).getChecksum()), requested);
            }
            checksum = combine(requested, revealed);
            checkClaims(call, requested, checksum, parts.size());
        }
        return uploads.complete(
                name, parts, md5, key == null ? checksum : key.conceal(checksum), call.writeCondition());
    }

    private static List<Part> match(List<Listed> listed, List<Part> uploaded, Checksum requested) {
        Map<Long, Part> byNumber = new HashMap<>();
        uploaded.forEach(part -> byNumber.put((long) part.getNumber(), part));
        List<Part> parts = new ArrayList<>();
        for (Listed wanted : listed) {
            Part part = byNumber.get(wanted.number());
            if (part == null || !part.getMd5().equals(wanted.md5())) {
                throw invalidPart(wanted, "was not uploaded, or has another ETag");
            }
            parts.add(part);
        }
        if (requested.getComposite() && parts.getLast().getNumber() != parts.size()) {
            throw S3Error.InvalidPartOrder.because(
                    "With a composite checksum, part numbers must run from 1 with no gaps.");
        }
        return parts;
    }

    /** If the upload named no algorithm, a part's own checksum was verified as it arrived, and not kept. */
    private static void checkPartChecksum(Listed wanted, ChecksumValue kept, Checksum requested) {
        for (XmlElement field : wanted.element().children()) {
            boolean wrong = field.name().equals(kept.algorithm().element())
                    ? !field.text().strip().equals(kept.base64())
                    : field.name().startsWith("Checksum") && Checksums.isSet(requested);
            if (wrong && !field.text().isBlank()) {
                throw invalidPart(wanted, "has another checksum");
            }
        }
    }

    private static S3Exception invalidPart(Listed wanted, String why) {
        return S3Error.InvalidPart.because("Part " + wanted.number() + " " + why + ".")
                .with("PartNumber", wanted.number());
    }

    private static void checkSizes(Call call, List<Part> parts) {
        for (Part part : parts.subList(0, parts.size() - 1)) {
            if (part.getSize() < MIN_PART_BYTES) {
                throw S3Error.EntityTooSmall.because("Every part but the last must have at least 5 MiB.")
                        .with("PartNumber", part.getNumber())
                        .with("ProposedSize", part.getSize())
                        .with("MinSizeAllowed", MIN_PART_BYTES);
            }
        }
        String claimed = call.request().amz("x-amz-mp-object-size");
        long size = parts.stream().mapToLong(Part::getSize).sum();
        if (claimed != null && Text.number(claimed) != size) {
            throw S3Error.InvalidRequest.because("x-amz-mp-object-size does not match the parts' " + size + " bytes.");
        }
    }

    static Checksum combine(Checksum requested, List<Part> parts) {
        ChecksumAlgorithm algorithm = Checksums.algorithm(requested);
        List<ByteString> values =
                parts.stream().map(part -> part.getChecksum().getValue()).toList();
        if (requested.getComposite()) {
            return requested.toBuilder()
                    .setValue(algorithm.of(ByteString.copyFrom(values)).value())
                    .build();
        }
        ByteString crc = values.getFirst();
        for (int i = 1; i < parts.size(); i++) {
            crc = algorithm.combine(crc, values.get(i), parts.get(i).getSize());
        }
        return Checksums.draft(algorithm).setValue(crc).build();
    }

    private static void checkClaims(Call call, Checksum requested, Checksum actual, int partCount) {
        String type = call.request().amz(Checksums.TYPE_HEADER);
        if (type != null && !type.equalsIgnoreCase(Checksums.type(actual))) {
            throw S3Error.BadDigest.because(
                    "The upload was created with the checksum type " + Checksums.type(actual) + ".");
        }
        ChecksumAlgorithm claimed = ChecksumAlgorithm.inHeaders(call.request());
        if (claimed == Checksums.algorithm(actual)) {
            String value = call.request().amzHeaders().getOrDefault(claimed.header(), "");
            String suffix = "-" + partCount;
            boolean suffixed = actual.getComposite() && value.endsWith(suffix);
            Checksums.value(actual)
                    .verify(claimed.parse(suffixed ? value.substring(0, value.length() - suffix.length()) : value));
        } else if (claimed != null && (Checksums.isSet(requested) || !TOLERATED.contains(claimed))) {
            throw S3Error.InvalidRequest.because("The upload was not created with " + claimed + " checksums.");
        }
    }
}
