package io.tarn.gateway.auth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.gateway.protocol.Digests;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.UriCodec;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Verifies Signature Version 4, in a header, a presigned URL or a form. */
final class SigV4 {
    private static final String HMAC = "HmacSHA256";

    private SigV4() {}

    static Caller verify(S3Request request, SigV4Claim claim, Signer signer) {
        requireSigned(request, claim);
        String canonical = canonicalRequest(request.method(), request.path(), request.query(), request::header, claim);
        String stringToSign = stringToSign(claim, canonical);
        Hmac key = signer.keyThatSigned(claim.scope(), stringToSign, claim.signature());
        if (key == null) {
            throw signer.mismatch(stringToSign).with("CanonicalRequest", Hmac.withoutToken(canonical));
        }
        return signer.signed(claim.signing(), new ChunkSignatures(key, claim));
    }

    static Caller verifyPolicy(String policy, SigV4Claim claim, Signer signer) {
        if (signer.keyThatSigned(claim.scope(), policy, claim.signature()) == null) {
            throw signer.mismatch(policy);
        }
        return signer.signed(claim.signing(), null);
    }

    private static void requireSigned(S3Request request, SigV4Claim claim) {
        requireSigned(request, claim, "host");
        for (String name : request.amzHeaders().keySet()) {
            if (!name.equals(SigV4Claim.CONTENT_SHA256)) {
                requireSigned(request, claim, name);
            }
        }
    }

    private static void requireSigned(S3Request request, SigV4Claim claim, String name) {
        if (!claim.signedHeaders().contains(name) && request.header(name) != null) {
            throw S3Error.AccessDenied.because("There were headers present in the request which were not signed")
                    .with("HeadersNotSigned", name);
        }
    }

    static String stringToSign(SigV4Claim claim, String canonicalRequest) {
        return SigV4Claim.ALGORITHM + "\n" + claim.timestamp() + "\n" + claim.scope() + "\n"
                + Digests.sha256Hex(canonicalRequest.getBytes(ISO_8859_1));
    }

    static Hmac derive(String secretKey, String scope) {
        Hmac key = new Hmac(HMAC, ("AWS4" + secretKey).getBytes(UTF_8));
        for (String step : scope.split("/", 4)) {
            key = new Hmac(HMAC, key.sign(step));
        }
        return key;
    }

    static String canonicalRequest(
            String method,
            String path,
            Map<String, String> query,
            Function<String, @Nullable String> headers,
            SigV4Claim claim) {
        StringBuilder text = new StringBuilder(512);
        text.append(method).append('\n');
        text.append(UriCodec.encodePath(path)).append('\n');
        appendQuery(text, query);
        text.append('\n');
        String previous = "";
        for (String name : claim.signedHeaders()) {
            // Also stops a short request from naming one long header thousands of times.
            if (name.compareTo(previous) <= 0 || !name.equals(name.toLowerCase(Locale.ROOT))) {
                throw S3Error.AccessDenied.because("Signed headers must be in lower case, in order, and named once.");
            }
            previous = name;
            String value = headers.apply(name);
            text.append(name)
                    .append(':')
                    .append(value == null ? "" : withSingleSpaces(value))
                    .append('\n');
        }
        text.append('\n').append(String.join(";", claim.signedHeaders())).append('\n');
        return text.append(claim.payloadHash()).toString();
    }

    private static void appendQuery(StringBuilder text, Map<String, String> query) {
        Map<String, String> sorted = new TreeMap<>();
        query.forEach((name, value) -> sorted.put(UriCodec.encodeComponent(name), UriCodec.encodeComponent(value)));
        sorted.remove("X-Amz-Signature");
        String separator = "";
        for (Map.Entry<String, String> parameter : sorted.entrySet()) {
            text.append(separator).append(parameter.getKey()).append('=').append(parameter.getValue());
            separator = "&";
        }
    }

    private static String withSingleSpaces(String value) {
        String collapsed = value.replace('\t', ' ');
        while (collapsed.contains("  ")) {
            collapsed = collapsed.replace("  ", " ");
        }
        return collapsed;
    }
}
