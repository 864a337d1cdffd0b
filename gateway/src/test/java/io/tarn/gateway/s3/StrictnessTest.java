package io.tarn.gateway.s3;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.testing.Forms;
import io.tarn.gateway.testing.TestGateway;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Mistakes that would otherwise pass for success, or do harm in an error's text. */
class StrictnessTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    @Test
    void aWriteToAVersionDoesNotReplaceTheObject() {
        tarn.put("/k", "kept");
        tarn.request("PUT", "/k?versionId=null").body("lost").send().expect(400, "InvalidArgument");
        tarn.request("POST", "/k?uploads&versionId=null").send().expect(400, "InvalidArgument");
        assertThat(tarn.get("/k").text()).isEqualTo("kept");
    }

    @Test
    void aMisspelledLockMakesNoBucket() {
        tarn.request("PUT", "-locked")
                .header("x-amz-bucket-object-lock-enabled", "Enabled")
                .send()
                .expect(400, "InvalidArgument");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "<ApplyServerSideEncryptionByDefault><SSEAlgorithm>aws:kms</SSEAlgorithm>"
                        + "<KMSMasterKeyId>hr</KMSMasterKeyId></ApplyServerSideEncryptionByDefault>",
                "<BlockedEncryptionTypes><Type>SSE-C</Type></BlockedEncryptionTypes>"
            })
    void aMisspelledEncryptionRuleIsRefused(String rule) {
        tarn.request("PUT", "?encryption")
                .body("<%1$s><Rule>%2$s</Rule></%1$s>".formatted("ServerSideEncryptionConfiguration", rule))
                .send()
                .expect(400, "MalformedXML");
    }

    @Test
    void aFormsMisplacedTagIsRefused() {
        String tags = "<Tagging><Tag><Key>a</Key><Value>b</Value></Tag></Tagging>";
        tarn.request("POST", "")
                .as(null)
                .header("Content-Type", Forms.CONTENT_TYPE)
                .body(Forms.body(Map.of("key", "k", "tagging", tags), "a.txt", "content"))
                .send()
                .expect(400, "MalformedXML");
    }

    @Test
    void aConditionOnAnAbortIsNotPassedOver() {
        String id = tarn.request("POST", "/k?uploads").send().one("UploadId");
        tarn.request("DELETE", "/k?uploadId=" + id)
                .header("x-amz-if-match-initiated-time", "Wed, 01 Jan 2020 00:00:00 GMT")
                .send()
                .expect(501);
    }

    @Test
    void aBadSignaturesErrorRepeatsNoCustomerKey() {
        assertThat(tarn.request("PUT", "/k")
                        .as(new Credentials(TestGateway.ROOT.accessKey(), "wrong"))
                        .header("x-amz-server-side-encryption-customer-key", "sesame")
                        .header("x-amz-copy-source-server-side-encryption-customer-key", "sesame")
                        .send()
                        .expect(403, "SignatureDoesNotMatch")
                        .text())
                .contains("customer-key:(hidden)")
                .doesNotContain("sesame");
    }
}
