package io.tarn.gateway.auth;

import io.tarn.gateway.protocol.Digests;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Request;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Finds which kind of signature a request has, and verifies it. Without one, the caller is anonymous. */
public final class Authenticator {
    private static final String TOKEN = "x-amz-security-token";

    private final String rootAccessKey;
    private final Signer root;
    private final Identities identities;
    private final InstantSource clock;

    public Authenticator(Credentials root, Identities identities, InstantSource clock) {
        this.rootAccessKey = root.accessKey();
        this.root = new Signer(Identity.ROOT, root);
        this.identities = identities;
        this.clock = clock;
    }

    /** Returns the signer, or throws S3's refusal. The body is not covered until it has been read and checked. */
    public Caller authenticate(S3Request request) {
        return authenticate(request, "s3", null);
    }

    /** For the IAM and STS APIs, whose signature covers the body with no header for its hash. */
    public Caller authenticate(S3Request request, String service, byte @Nullable [] body) {
        String authorization = request.header("authorization");
        boolean presignedV4 = request.query("X-Amz-Algorithm") != null || request.query("X-Amz-Signature") != null;
        String accessKeyV2 = request.query("AWSAccessKeyId");
        int ways = (authorization != null ? 1 : 0) + (presignedV4 ? 1 : 0) + (accessKeyV2 != null ? 1 : 0);
        if (ways > 1) {
            throw S3Error.InvalidArgument.because("Only one way of signing may be used in a request.");
        }
        if (ways == 0) {
            return Caller.ANONYMOUS;
        }
        Instant now = clock.instant();
        // Version 2 signs neither a body nor most of a query, which is where IAM and STS have their parameters.
        if (accessKeyV2 != null && body == null) {
            return SigV2.verify(request, signer(accessKeyV2, request.amz(TOKEN)), now);
        }
        String bodyHash = body == null ? null : Digests.sha256Hex(body);
        SigV4Claim claim;
        if (presignedV4) {
            claim = SigV4Claim.fromQuery(request, bodyHash, now);
        } else if (authorization != null && authorization.startsWith(SigV4Claim.ALGORITHM + " ")) {
            claim = SigV4Claim.fromHeader(request, authorization, bodyHash, now);
        } else {
            throw S3Error.InvalidRequest.because(
                    "The authorization mechanism you have provided is not supported. Please use AWS4-HMAC-SHA256.");
        }
        claim.requireService(service);
        return SigV4.verify(request, claim, signer(claim.accessKey(), request.amz(TOKEN)));
    }

    /**
     * Verifies the signature of a browser form's {@code policy} field, but not what the policy says.
     *
     * @param field gives a field by its name in lower case
     */
    public Caller authenticateForm(Function<String, @Nullable String> field) {
        if (hasAny(field, List.of("x-amz-algorithm", "x-amz-credential", "x-amz-signature"))) {
            SigV4Claim claim = SigV4Claim.fromForm(name -> required(field, name), clock.instant());
            claim.requireService("s3");
            return SigV4.verifyPolicy(required(field, "policy"), claim, signer(claim.accessKey(), field.apply(TOKEN)));
        }
        if (hasAny(field, List.of("awsaccesskeyid", "signature"))) {
            String policy = required(field, "policy");
            String signature = required(field, "signature");
            return SigV2.verify(
                    policy, signature, signer(required(field, "awsaccesskeyid"), field.apply(TOKEN)), Signing.FORM);
        }
        return Caller.ANONYMOUS;
    }

    private static boolean hasAny(Function<String, @Nullable String> field, List<String> names) {
        return names.stream().anyMatch(name -> field.apply(name) != null);
    }

    private static String required(Function<String, @Nullable String> field, String name) {
        String value = field.apply(name);
        if (value == null) {
            throw S3Error.InvalidArgument.because("A signed form must have a field named '" + name + "'.");
        }
        return value;
    }

    private Signer signer(String accessKey, @Nullable String token) {
        String sessionToken = token == null || token.isEmpty() ? null : token;
        if (sessionToken != null && sessionToken.startsWith(ConsoleSession.PREFIX)) {
            ConsoleSession session = ConsoleSession.parse(sessionToken);
            return session.signer(signer(accessKey, session.innerToken()), clock.instant());
        }
        if (accessKey.equals(rootAccessKey)) {
            if (sessionToken != null) {
                throw S3Error.InvalidToken.because("This access key takes no session token. Is AWS_SESSION_TOKEN set?");
            }
            return root;
        }
        Signer signer = identities.find(accessKey, sessionToken);
        if (signer == null) {
            throw S3Error.InvalidAccessKeyId.because("The access key you provided does not exist in our records.")
                    .with("AWSAccessKeyId", accessKey);
        }
        return signer;
    }

    static void checkExpiry(long expiresEpochSecond, Instant now) {
        if (now.getEpochSecond() >= expiresEpochSecond) {
            throw S3Error.AccessDenied.because("Request has expired").with("ServerTime", now);
        }
    }
}
