package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.Keys;
import io.tarn.metadata.Listing;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.ObjectStore;

/** The three ways to list a bucket's objects. */
record ObjectListings(ObjectStore store) {
    void listObjects(Call call) {
        if (!call.parameter("list-type").isEmpty()) {
            throw S3Error.InvalidArgument.because("The only list-type is 2.");
        }
        ListingRequest request = ListingRequest.of(call, "max-keys", call.parameter("marker"));
        Listing<StoredObject> page = store.namespace().keys().list(call.bucket(), request.query());
        XmlWriter xml =
                begin("ListBucketResult", call, request, page).add("Marker", request.show(call.parameter("marker")));
        if (page.truncated()) {
            xml.add("NextMarker", request.show(page.last()));
        }
        for (Listing.Entry<StoredObject> entry : page.entries()) {
            Owner.write(writeObject(xml.start("Contents"), request, entry), "Owner")
                    .end();
        }
        call.reply(request.writeCommonPrefixes(xml, page));
    }

    void listObjectsV2(Call call) {
        String token = call.parameter("continuation-token");
        String startAfter = call.parameter("start-after");
        ListingRequest request =
                ListingRequest.of(call, "max-keys", token.isEmpty() ? startAfter : ContinuationToken.decode(token));
        Listing<StoredObject> page = store.namespace().keys().list(call.bucket(), request.query());
        XmlWriter xml = begin("ListBucketResult", call, request, page)
                .add(
                        "KeyCount",
                        (long) page.entries().size() + page.commonPrefixes().size())
                .add("StartAfter", startAfter.isEmpty() ? null : request.show(startAfter))
                .add("ContinuationToken", call.request().query("continuation-token"))
                .add("NextContinuationToken", page.truncated() ? ContinuationToken.encode(page.last()) : null);
        boolean withOwner = Boolean.parseBoolean(call.parameter("fetch-owner"));
        for (Listing.Entry<StoredObject> entry : page.entries()) {
            writeObject(xml.start("Contents"), request, entry);
            (withOwner ? Owner.write(xml, "Owner") : xml).end();
        }
        call.reply(request.writeCommonPrefixes(xml, page));
    }

    void listObjectVersions(Call call) {
        String keyMarker = call.parameter("key-marker");
        String versionMarker = call.parameter("version-id-marker");
        if (!versionMarker.isEmpty() && keyMarker.isEmpty()) {
            throw S3Error.InvalidArgument.because("A version-id-marker needs a key-marker.");
        }
        Target.checkVersion(versionMarker.isEmpty() ? null : versionMarker);
        ListingRequest request = ListingRequest.of(call, "max-keys", keyMarker);
        Listing<StoredObject> page =
                store.namespace().keys().listVersions(call.bucket(), request.query(), versionMarker);
        XmlWriter xml = begin("ListVersionsResult", call, request, page)
                .add("KeyMarker", request.show(keyMarker))
                .add("VersionIdMarker", versionMarker);
        if (page.truncated()) {
            StoredObject last = page.lastValue();
            xml.add("NextKeyMarker", request.show(page.last()))
                    .add("NextVersionIdMarker", last == null ? null : Keys.positionOf(last));
        }
        for (Listing.Entry<StoredObject> entry : page.entries()) {
            StoredObject version = entry.value();
            if (version.getDeleteMarker()) {
                xml.start("DeleteMarker")
                        .add("Key", request.show(entry.key()))
                        .addTime("LastModified", version.getModifiedSeconds());
            } else {
                writeObject(xml.start("Version"), request, entry);
            }
            xml.add("VersionId", Keys.versionOf(version)).add("IsLatest", Keys.isLatest(version));
            Owner.write(xml, "Owner").end();
        }
        call.reply(request.writeCommonPrefixes(xml, page));
    }

    private static XmlWriter begin(String root, Call call, ListingRequest request, Listing<StoredObject> page) {
        return request.writeSummary(new XmlWriter(root).add("Name", call.bucket()), "MaxKeys", page);
    }

    private static XmlWriter writeObject(XmlWriter xml, ListingRequest request, Listing.Entry<StoredObject> entry) {
        StoredObject object = entry.value();
        xml.add("Key", request.show(entry.key()))
                .addTime("LastModified", object.getModifiedSeconds())
                .add("ETag", ETags.of(object));
        return Checksums.writeKind(object.getChecksum(), xml)
                .add("Size", object.getSize())
                .add("StorageClass", object.getStorageClass().name());
    }
}
