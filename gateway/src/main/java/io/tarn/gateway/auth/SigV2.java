package io.tarn.gateway.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.Subresources;
import io.tarn.gateway.protocol.Text;
import java.time.Instant;
import java.util.Base64;
import java.util.StringJoiner;
import java.util.TreeMap;

/** Verifies URLs and forms signed with Signature Version 2, which boto3 still makes unless told otherwise. */
final class SigV2 {
    private SigV2() {}

    static Caller verify(S3Request request, Signer signer, Instant now) {
        String signature = request.query("Signature");
        String expires = request.query("Expires");
        if (signature == null || expires == null || Text.number(expires) < 0) {
            throw S3Error.AccessDenied.because(
                    "Query-string authentication requires the Signature, Expires and AWSAccessKeyId parameters.");
        }
        Authenticator.checkExpiry(Text.number(expires), now);
        StringJoiner lines = new StringJoiner("\n")
                .add(request.method())
                .add(requireNonNullElse(request.header("content-md5"), ""))
                .add(requireNonNullElse(request.header("content-type"), ""))
                .add(expires);
        new TreeMap<>(request.amzHeaders()).forEach((name, value) -> lines.add(name + ":" + value));
        return verify(lines.add(resource(request)).toString(), signature, signer, Signing.QUERY);
    }

    static Caller verify(String stringToSign, String signature, Signer signer, String authType) {
        byte[] expected = new Hmac("HmacSHA1", signer.secretKey().getBytes(UTF_8)).sign(stringToSign);
        if (!Hmac.matches(Base64.getEncoder().encodeToString(expected), signature)) {
            throw signer.mismatch(stringToSign);
        }
        return signer.signed(new Signing(Signing.VERSION_2, authType, 0), null);
    }

    private static String resource(S3Request request) {
        StringJoiner parameters = new StringJoiner("&", "?", "").setEmptyValue("");
        new TreeMap<>(request.query()).forEach((name, value) -> {
            if (isSigned(name)) {
                parameters.add(value.isEmpty() ? name : name + "=" + value);
            }
        });
        String path = request.isVirtualHosted() ? "/" + request.bucket() + request.rawPath() : request.rawPath();
        boolean bareBucket = !request.bucket().isEmpty() && path.indexOf('/', 1) < 0;
        return path + (bareBucket ? "/" : "") + parameters;
    }

    private static boolean isSigned(String parameter) {
        return Subresources.contains(parameter)
                || parameter.startsWith("response-")
                || parameter.equals("partNumber")
                || parameter.equals("versionId");
    }
}
