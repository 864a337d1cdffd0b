package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.Listing;
import io.tarn.metadata.Uploads;
import io.tarn.metadata.proto.Checksum;
import io.tarn.metadata.proto.Part;
import io.tarn.metadata.proto.Upload;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.crypto.DataKey;
import java.util.List;

/** Listing unfinished uploads, and their parts. */
record MultipartListings(ObjectStore store) {
    void listParts(Call call) {
        int limit = Call.pageSize("max-parts", call.parameter("max-parts"));
        int marker = Call.count("part-number-marker", call.parameter("part-number-marker"), 0);
        Uploads uploads = store.namespace().uploads();
        Upload upload = uploads.get(call.uploadName());
        DataKey key =
                Sse.verifyForChecksums(store, call, upload.getEncryption(), Checksums.isSet(upload.getChecksum()));
        LifecycleOperations.sendAbortDate(store, call, upload);
        List<Part> found = uploads.parts(call.uploadName(), marker, limit + 1);
        List<Part> page = found.subList(0, Math.min(limit, found.size()));
        XmlWriter xml =
                new XmlWriter("ListPartsResult").add("Bucket", call.bucket()).add("Key", call.key());
        writeUpload(xml, upload)
                .add("PartNumberMarker", marker)
                .add("NextPartNumberMarker", page.isEmpty() ? 0 : page.getLast().getNumber())
                .add("MaxParts", limit)
                .add("IsTruncated", limit > 0 && found.size() > limit);
        for (Part part : page) {
            xml.start("Part")
                    .add("PartNumber", part.getNumber())
                    .addTime("LastModified", part.getModifiedSeconds())
                    .add("ETag", ETags.of(part.getMd5()))
                    .add("Size", part.getSize());
            Checksum shown = Checksums.isSet(upload.getChecksum())
                    ? Sse.reveal(key, part.getChecksum())
                    : Checksum.getDefaultInstance();
            Checksums.write(shown, xml).end();
        }
        call.reply(xml);
    }

    void listMultipartUploads(Call call) {
        String keyMarker = call.parameter("key-marker");
        String idMarker = keyMarker.isEmpty() ? "" : call.parameter("upload-id-marker");
        ListingRequest request = ListingRequest.of(call, "max-uploads", keyMarker);
        Listing<Upload> page = store.namespace().uploads().list(call.bucket(), request.query(), idMarker);
        Upload last = page.lastValue();
        XmlWriter xml = new XmlWriter("ListMultipartUploadsResult")
                .add("Bucket", call.bucket())
                .add("KeyMarker", request.show(keyMarker))
                .add("UploadIdMarker", idMarker)
                .add("NextKeyMarker", request.show(page.last()))
                .add("NextUploadIdMarker", last == null ? "" : last.getId());
        request.writeSummary(xml, "MaxUploads", page);
        for (Listing.Entry<Upload> entry : page.entries()) {
            writeUpload(xml.start("Upload").add("Key", request.show(entry.key())), entry.value())
                    .addTime("Initiated", entry.value().getStartedMillis() / 1000)
                    .end();
        }
        call.reply(request.writeCommonPrefixes(xml, page));
    }

    private static XmlWriter writeUpload(XmlWriter xml, Upload upload) {
        Owner.write(xml.add("UploadId", upload.getId()), "Initiator");
        Owner.write(xml, "Owner").add("StorageClass", upload.getStorageClass().name());
        return Checksums.writeKind(upload.getChecksum(), xml);
    }
}
