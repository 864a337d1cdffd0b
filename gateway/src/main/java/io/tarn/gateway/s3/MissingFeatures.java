package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Refuses requests for features that Tarn lacks, so that nobody believes they took effect. */
final class MissingFeatures {
    private static final List<String> HEADER_PREFIXES = List.of(
            "x-amz-if-match-initiated-time",
            "x-amz-mfa",
            "x-amz-rename-source",
            "x-amz-website-redirect-location",
            "x-amz-write-offset-bytes");

    /** Headers with the values that ask only for what Tarn does anyway. */
    private static final Map<String, Set<String>> HARMLESS_VALUES = Map.of("x-amz-bucket-namespace", Set.of("global"));

    private MissingFeatures() {}

    static void refuse(S3Request request) {
        request.amzHeaders().forEach(MissingFeatures::refuseHeader);
    }

    private static void refuseHeader(String name, String value) {
        Set<String> harmless = HARMLESS_VALUES.get(name);
        if (harmless != null && !harmless.contains(value)) {
            throw S3Exception.notImplemented(name + ": " + value).with("Header", name);
        }
        for (String prefix : HEADER_PREFIXES) {
            if (name.startsWith(prefix)) {
                throw S3Exception.notImplemented("the header " + name).with("Header", name);
            }
        }
    }
}
