package io.tarn.gateway.auth;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Request;
import java.time.Instant;
import java.time.InstantSource;

/** Finds which kind of signature a request has, and verifies it. */
public final class Authenticator {
    private final Credentials root;
    private final InstantSource clock;
    private final SigV4 sigV4 = new SigV4();

    public Authenticator(Credentials root, InstantSource clock) {
        this.root = root;
        this.clock = clock;
    }

    /** Returns the signer, or throws S3's refusal. The body is not covered until it has been read and checked. */
    public Caller authenticate(S3Request request) {
        String authorization = request.header("authorization");
        boolean presignedV4 = request.query("X-Amz-Algorithm") != null || request.query("X-Amz-Signature") != null;
        String accessKeyV2 = request.query("AWSAccessKeyId");
        if ((authorization != null ? 1 : 0) + (presignedV4 ? 1 : 0) + (accessKeyV2 != null ? 1 : 0) > 1) {
            throw S3Error.InvalidArgument.because("Only one way of signing may be used in a request.");
        }
        Instant now = clock.instant();
        if (accessKeyV2 != null) {
            SigV2.verify(request, secretKey(request, accessKeyV2), now);
            return new Caller(accessKeyV2, null);
        }
        SigV4Claim claim;
        if (presignedV4) {
            claim = SigV4Claim.fromQuery(request, now);
        } else if (authorization == null) {
            throw S3Error.AccessDenied.because("Access Denied: the request is not signed.");
        } else if (authorization.startsWith(SigV4Claim.ALGORITHM + " ")) {
            claim = SigV4Claim.fromHeader(request, authorization, now);
        } else {
            throw S3Error.InvalidRequest.because(
                    "The authorization mechanism you have provided is not supported. Please use AWS4-HMAC-SHA256.");
        }
        return sigV4.verify(request, claim, secretKey(request, claim.accessKey()));
    }

    private String secretKey(S3Request request, String accessKey) {
        if (!accessKey.equals(root.accessKey())) {
            throw S3Error.InvalidAccessKeyId.because("The access key you provided does not exist in our records.")
                    .with("AWSAccessKeyId", accessKey);
        }
        String token = request.amz("x-amz-security-token");
        if (token != null && !token.isEmpty()) {
            throw S3Error.InvalidToken.because("This access key takes no session token. Is AWS_SESSION_TOKEN set?");
        }
        return root.secretKey();
    }

    static void checkExpiry(long expiresEpochSecond, Instant now) {
        if (now.getEpochSecond() >= expiresEpochSecond) {
            throw S3Error.AccessDenied.because("Request has expired").with("ServerTime", now);
        }
    }
}
