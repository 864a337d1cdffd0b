package io.tarn.gateway.auth;

import io.tarn.gateway.protocol.Digests;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The client's side of Signature Version 4. */
public record RequestSigner(
        Credentials credentials, @Nullable String sessionToken) {
    /** The headers to add to a request that has no query. Tarn accepts any region. */
    public Map<String, String> headers(String method, String host, String path, byte[] body, Instant now) {
        String timestamp = SigV4Claim.TIMESTAMP.format(now);
        String bodyHash = Digests.sha256Hex(body);
        Map<String, String> headers =
                new TreeMap<>(Map.of("host", host, "x-amz-date", timestamp, SigV4Claim.CONTENT_SHA256, bodyHash));
        if (sessionToken != null) {
            headers.put("x-amz-security-token", sessionToken);
        }
        String scope = timestamp.substring(0, 8) + "/us-east-1/s3/aws4_request";
        SigV4Claim claim =
                new SigV4Claim(credentials.accessKey(), scope, timestamp, List.copyOf(headers.keySet()), bodyHash, "");
        String canonical = SigV4.canonicalRequest(method, path, Map.of(), headers::get, claim);
        byte[] signature = SigV4.derive(credentials.secretKey(), scope).sign(SigV4.stringToSign(claim, canonical));
        headers.put(
                "authorization",
                "%s Credential=%s/%s, SignedHeaders=%s, Signature=%s"
                        .formatted(
                                SigV4Claim.ALGORITHM,
                                claim.accessKey(),
                                scope,
                                String.join(";", claim.signedHeaders()),
                                Digests.hex(signature)));
        headers.remove("host");
        return headers;
    }

    /** Leaves the token out, so that it cannot reach a log. */
    @Override
    public String toString() {
        return "RequestSigner[" + credentials + "]";
    }
}
