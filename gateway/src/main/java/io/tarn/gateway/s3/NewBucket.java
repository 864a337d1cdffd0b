package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.XmlElement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a CreateBucket request asks for. The tags are those besides the one that asks for a clone. */
record NewBucket(@Nullable String location, @Nullable String cloneOf, List<XmlElement> tags, boolean objectLock) {
    static final String OWNERSHIP_HEADER = "x-amz-object-ownership";

    private static final String LOCK_HEADER = "x-amz-bucket-object-lock-enabled";
    private static final String CLONE_TAG = "tarn:clone-of";

    static NewBucket of(Call call) {
        String location = null;
        String source = null;
        List<XmlElement> tags = new ArrayList<>();
        List<XmlElement> settings = call.body().length == 0
                ? List.of()
                : call.document("CreateBucketConfiguration").children();
        for (XmlElement setting : settings) {
            switch (setting.name()) {
                case "LocationConstraint" -> location = setting.text();
                case "Location", "Bucket" -> throw S3Exception.notImplemented("directory buckets");
                case "Tags" -> {
                    for (XmlElement tag : setting.children()) {
                        if (!tag.required("Key").equals(CLONE_TAG)) {
                            tags.add(tag);
                        } else if (source == null) {
                            source = tag.required("Value");
                        } else {
                            throw XmlElement.malformed("two tags have the same key");
                        }
                    }
                }
                default -> throw XmlElement.malformed(setting.name() + " is not a bucket setting");
            }
        }
        String lock = call.request().amzHeaders().getOrDefault(LOCK_HEADER, "false");
        if (!lock.equalsIgnoreCase("true") && !lock.equalsIgnoreCase("false")) {
            throw S3Error.InvalidArgument.because(LOCK_HEADER + " must be true or false.");
        }
        return new NewBucket(location, source, tags, Boolean.parseBoolean(lock));
    }
}
