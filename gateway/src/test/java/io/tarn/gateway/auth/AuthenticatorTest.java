package io.tarn.gateway.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.testing.Mutations;
import io.tarn.gateway.testing.NoUsers;
import io.tarn.gateway.testing.ParsedRequests;
import io.tarn.gateway.testing.RawRequest;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AuthenticatorTest {
    private static final Credentials ROOT = new Credentials("root", "secret");
    private static final Instant NOW = Instant.parse("2026-03-01T00:00:05Z");

    private final Authenticator authenticator = new Authenticator(ROOT, new NoUsers(), InstantSource.fixed(NOW));

    @ParameterizedTest
    @CsvSource({
        // seconds since signing, presigned lifetime, outcome
        "900, -1, root",
        "-900, -1, root",
        "901, -1, RequestTimeTooSkewed",
        "-901, -1, RequestTimeTooSkewed",
        "1200, 604800, root",
        "604799, 604800, root",
        "604800, 604800, AccessDenied",
        "61, 60, AccessDenied",
        "-900, 60, root",
        "-901, 60, AccessDenied",
        "0, 604801, AuthorizationQueryParametersError"
    })
    void aSignatureHoldsForItsOwnTime(long age, long lifetime, String outcome) {
        assertThat(outcome(request()
                        .signedAt(NOW.minusSeconds(age))
                        .presigned(lifetime)
                        .head()))
                .isEqualTo(outcome);
    }

    @ParameterizedTest
    @CsvSource({
        "GET, PUT, SignatureDoesNotMatch",
        "/b/k, /b/other, SignatureDoesNotMatch",
        "a=1, a=2, SignatureDoesNotMatch",
        "blue, red, SignatureDoesNotMatch",
        "us-east-1, us-west-1, SignatureDoesNotMatch",
        "UNSIGNED-PAYLOAD, STREAMING-UNSIGNED-PAYLOAD-TRAILER, SignatureDoesNotMatch",
        "=root/, =other/, InvalidAccessKeyId",
        "/20260301/, /20260228/, AuthorizationHeaderMalformed",
        "/s3/, /iam/, AuthorizationHeaderMalformed",
        "Signature=, Sig=, AuthorizationHeaderMalformed",
        "host;, '', AccessDenied",
        "host;, host;host;, AccessDenied",
        "T000005Z, T990005Z, AccessDenied",
        "x-amz-content-sha256:, other:, InvalidRequest",
        "AWS4-HMAC-SHA256, AWS, InvalidRequest",
        "a=1, X-Amz-Signature=1, InvalidArgument",
        "a=1, a=1&a=2, InvalidArgument"
    })
    void aChangeAfterSigningIsRefusedByName(String from, String to, String outcome) {
        String head = request().head();
        assertThat(outcome(head)).isEqualTo("root");
        assertThat(outcome(head.replace(from, to))).isEqualTo(outcome);
    }

    @ParameterizedTest
    @CsvSource({
        // in the link, in a header that its user adds, outcome
        "UNSIGNED-PAYLOAD, aaaa, root",
        "aaaa, aaaa, root",
        "aaaa, bbbb, AccessDenied",
        "aaaa, UNSIGNED-PAYLOAD, AccessDenied"
    })
    void aLinkForOneBodyServesNoOther(String signed, String added, String outcome) {
        RawRequest link = new RawRequest(null, ROOT, "PUT", "/b/k?X-Amz-Content-Sha256=" + signed)
                .signedAt(NOW)
                .presigned(60);
        assertThat(outcome(link.unsignedHeader("x-amz-content-sha256", added).head()))
                .isEqualTo(outcome);
    }

    @Test
    void aCachedKeyDoesNotVouchForAnotherSecret() {
        assertThat(outcome(request().head())).isEqualTo("root");
        assertThat(outcome(request().as(new Credentials("root", "guess")).head()))
                .isEqualTo("SignatureDoesNotMatch");
    }

    @Test
    void damagedCredentialsAreRefusedAsTheClientsFault() {
        Random random = new Random(1);
        RawRequest forged = request().as(new Credentials("root", "guess"));
        String head = forged.head();
        String authorization = head.substring(head.indexOf("AWS4-")).strip();
        String presigned = forged.presigned(60).head();
        String query = presigned.substring(presigned.indexOf("X-Amz-"), presigned.indexOf(" HTTP"));
        String queryV2 = "AWSAccessKeyId=root&Expires=1999999999&Signature=AAAA";
        for (int i = 0; i < 3000; i++) {
            assertRefused(head.replace(authorization, damage(authorization, random)));
            assertRefused(head.replace("20260301T000005Z", damage("20260301T000005Z", random)));
            assertRefused(presigned.replace(query, damage(query, random).replace(" ", "+")));
            assertRefused(presigned.replace(query, damage(queryV2, random).replace(" ", "+")));
        }
    }

    @Test
    void aSecretIsNeverPrinted() {
        assertThat(ROOT.toString()).contains("root").doesNotContain("secret");
        assertThatThrownBy(() -> new Credentials("a/b", "secret")).hasMessageContaining("access key");
    }

    private void assertRefused(String head) {
        try {
            assertThat(authenticator.authenticate(ParsedRequests.parse(head)))
                    .as(head)
                    .isEqualTo(Caller.ANONYMOUS);
        } catch (S3Exception e) {
            assertThat(e.error().status()).as(head).isBetween(400, 403);
        }
    }

    /** Leaves out the control characters that HTTP itself would have refused. */
    private static String damage(String text, Random random) {
        return Mutations.mutate(text, random).replaceAll("\\p{Cntrl}", "");
    }

    private static RawRequest request() {
        return new RawRequest(null, ROOT, "GET", "/b/k?a=1").signedAt(NOW).header("x-amz-meta-colour", "blue");
    }

    private String outcome(String head) {
        try {
            return authenticator.authenticate(ParsedRequests.parse(head)).accessKey();
        } catch (S3Exception e) {
            return e.error().name();
        }
    }
}
