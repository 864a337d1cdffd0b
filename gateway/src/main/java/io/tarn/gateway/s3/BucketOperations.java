package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.Names;
import io.tarn.metadata.proto.Bucket;
import io.tarn.objects.ObjectStore;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Making, finding and removing buckets, snapshots and clones. */
record BucketOperations(ObjectStore store) {
    /** Tarn has no regions and accepts any. When asked, it names the one that clients assume. */
    private static final String REGION = "us-east-1";

    private static final String CLONE_TAG = "tarn:clone-of";
    private static final int MAX_PAGE_SIZE = 10_000;

    void listBuckets(Call call) {
        int limit = Call.count("max-buckets", call.request().query("max-buckets"), MAX_PAGE_SIZE);
        if (limit < 1 || limit > MAX_PAGE_SIZE) {
            throw S3Error.InvalidArgument.because("max-buckets must be an integer between 1 and 10000.");
        }
        String after = ContinuationToken.decode(call.parameter("continuation-token"));
        List<Bucket> found = store.namespace().buckets().list(call.parameter("prefix"), after, limit + 1);
        XmlWriter xml =
                Owner.write(new XmlWriter("ListAllMyBucketsResult"), "Owner").start("Buckets");
        for (Bucket bucket : found.subList(0, Math.min(limit, found.size()))) {
            xml.start("Bucket")
                    .add("Name", bucket.getName())
                    .addTime("CreationDate", bucket.getCreatedMillis() / 1000)
                    .end();
        }
        xml.end().add("Prefix", call.request().query("prefix"));
        if (found.size() > limit) {
            xml.add(
                    "ContinuationToken",
                    ContinuationToken.encode(found.get(limit - 1).getName()));
        }
        call.reply(xml);
    }

    void createBucket(Call call) {
        byte[] configuration = call.payload().readDocument(call.heap());
        Map<String, String> tags = configuration.length == 0
                ? Map.of()
                : tags(XmlElement.parse(configuration, "CreateBucketConfiguration"));
        String source = tags.get(CLONE_TAG);
        if (tags.size() > (source == null ? 0 : 1)) {
            throw S3Exception.notImplemented("bucket tags other than " + CLONE_TAG);
        }
        if (source != null) {
            store.namespace().clones().create(source, call.bucket());
        } else if (Names.isSnapshot(call.bucket())) {
            store.namespace().snapshots().create(call.bucket(), call.caller().accessKey(), "");
        } else {
            store.namespace().buckets().create(call.bucket());
        }
        call.exchange().header("Location", "/" + call.bucket());
        call.exchange().reply(200);
    }

    private static Map<String, String> tags(XmlElement configuration) {
        Map<String, String> tags = new LinkedHashMap<>();
        for (XmlElement setting : configuration.children()) {
            switch (setting.name()) {
                case "LocationConstraint" -> {}
                case "Location", "Bucket" -> throw S3Exception.notImplemented("directory buckets");
                case "Tags" -> {
                    for (XmlElement tag : setting.children()) {
                        if (tags.put(tag.required("Key"), tag.required("Value")) != null) {
                            throw XmlElement.malformed("two tags have the same key");
                        }
                    }
                }
                default -> throw XmlElement.malformed(setting.name() + " is not a bucket setting");
            }
        }
        return tags;
    }

    void headBucket(Call call) {
        store.namespace().buckets().get(call.bucket());
        call.exchange().header("x-amz-bucket-region", REGION);
        call.exchange().reply(200);
    }

    void deleteBucket(Call call) {
        if (Names.isSnapshot(call.bucket())) {
            store.namespace().snapshots().delete(call.bucket(), false);
        } else {
            store.namespace().buckets().delete(call.bucket());
        }
        call.exchange().reply(204);
    }
}
