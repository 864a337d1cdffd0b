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
        Map<String, String> headers =
                at(now, "us-east-1").headers(method, host, path, Map.of(), Digests.sha256Hex(body));
        headers.remove("host");
        return headers;
    }

    public Moment at(Instant now, String region) {
        return new Moment(this, SigV4Claim.TIMESTAMP.format(now), region);
    }

    /** Signs any number of requests with one timestamp, and derives the key once. */
    public static final class Moment {
        private final RequestSigner signer;
        private final String timestamp;
        private final String scope;
        private final Hmac key;

        private Moment(RequestSigner signer, String timestamp, String region) {
            this.signer = signer;
            this.timestamp = timestamp;
            scope = timestamp.substring(0, 8) + "/" + region + "/s3" + SigV4Claim.TERMINATOR;
            key = SigV4.derive(signer.credentials().secretKey(), scope);
        }

        /** The headers to send, Host among them. */
        public Map<String, String> headers(
                String method, String host, String path, Map<String, String> query, String bodyHash) {
            Map<String, String> headers =
                    new TreeMap<>(Map.of("host", host, "x-amz-date", timestamp, SigV4Claim.CONTENT_SHA256, bodyHash));
            String token = signer.sessionToken();
            if (token != null) {
                headers.put("x-amz-security-token", token);
            }
            SigV4Claim claim = new SigV4Claim(
                    signer.credentials().accessKey(),
                    scope,
                    timestamp,
                    List.copyOf(headers.keySet()),
                    bodyHash,
                    "",
                    Signing.NONE);
            String canonical = SigV4.canonicalRequest(method, path, query, headers::get, claim);
            headers.put(
                    "authorization",
                    SigV4Claim.ALGORITHM + " Credential=" + claim.accessKey() + "/" + scope + ", SignedHeaders="
                            + String.join(";", claim.signedHeaders()) + ", Signature="
                            + key.signInHex(SigV4.stringToSign(claim, canonical)));
            return headers;
        }
    }

    /** Leaves the token out, so that it cannot reach a log. */
    @Override
    public String toString() {
        return "RequestSigner[" + credentials + "]";
    }
}
