package io.tarn.gateway.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.testing.Forms;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import io.tarn.gateway.testing.TestUsers;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class HostileInputTest {
    @RegisterExtension
    static final TestGateway tarn = Documents.tarn;

    /** A seed that is refused would leave the fuzzer outside its parser. */
    @ParameterizedTest
    @EnumSource(Target.class)
    void everySeedIsAcceptedAndHalfOfOneIsNoCrash(Target target) {
        assertThat(target.seeds()).isNotEmpty().allMatch(target::accepts);
        target.seeds().forEach(seed -> target.accepts(seed.substring(0, seed.length() / 2)));
    }

    @Test
    void noOperationExpandsOrFetchesAnEntity(@TempDir Path folder) throws IOException {
        // Had a parser read it, as text or as a DTD, its reply would say something else.
        Path file = Files.writeString(folder.resolve("private"), "<!ENTITY leaked-words");
        StringBuilder laughs = new StringBuilder("[<!ENTITY e0 'ha'>");
        for (int i = 1; i <= 10; i++) {
            laughs.append("<!ENTITY e%s '%s'>".formatted(i == 10 ? "" : i, ("&e" + (i - 1) + ";").repeat(10)));
        }
        for (String doctype : List.of(
                laughs + "]",
                "[<!ENTITY e SYSTEM '" + file.toUri() + "'>]",
                "[<!ENTITY % p SYSTEM '" + file.toUri() + "'>%p;]",
                "SYSTEM '" + file.toUri() + "'")) {
            for (Documents.Sample sample : Documents.SAMPLES) {
                String body = "<!DOCTYPE d " + doctype + ">" + sample.xml().replaceFirst("</", "&e;</");
                assertThat(Documents.send(sample, body).expect(400).text())
                        .contains("a DOCTYPE is not allowed")
                        .doesNotContain("leaked");
            }
        }
    }

    @Test
    void deepAndOversizedXmlIsRefused() {
        for (Documents.Sample sample : Documents.SAMPLES) {
            String deep = sample.xml().replaceFirst("</", "<a>".repeat(5000) + "</a>".repeat(5000) + "</");
            Documents.send(sample, deep).expect(400, "MalformedXML");
        }
        tarn.request("PUT", "?tagging").body(" ".repeat((8 << 20) + 1)).send().expect(400, "MaxMessageLengthExceeded");
    }

    @Test
    void deepAndOversizedPoliciesAreRefused() {
        String statement = TestUsers.allow("s3:GetObject", tarn.bucket() + "/*");
        String padding = ",'Sid':'" + "x".repeat(200_000) + "'";
        String nesting = ",'Condition':" + "[".repeat(5000) + "]".repeat(5000);
        new TestUsers(tarn).create("ann", statement);
        for (String addition : List.of(padding, nesting)) {
            tarn.request("PUT", "?policy")
                    .body(TestUsers.policy(TestUsers.toAnyone(statement) + addition))
                    .send()
                    .expect(400, "MalformedPolicy");
        }
        putUserPolicy(statement + nesting).expect(400, "MalformedPolicyDocument");
        putUserPolicy(statement + padding).expect(400, "ValidationError");
        assertThat(putUserPolicy(statement + padding.repeat(3)).expect(400).text())
                .contains("512 KiB");
    }

    private static RawReply putUserPolicy(String statement) {
        String parameters =
                "UserName=ann&PolicyName=p&PolicyDocument=" + URLEncoder.encode(TestUsers.policy(statement), UTF_8);
        return TestUsers.query(tarn.raw("POST", "/"), "iam", "PutUserPolicy", parameters)
                .send();
    }

    @Test
    void deepAndOversizedFormsAreRefused() {
        assertThat(Target.FORM_POLICY.accepts("{\"conditions\":" + "[".repeat(5000) + "]".repeat(5000) + "}"))
                .isFalse();
        tarn.request("POST", "")
                .as(null)
                .header("content-type", Forms.CONTENT_TYPE)
                .body(Forms.body(Map.of("policy", TestData.base64(new byte[100_000])), "f", ""))
                .send()
                .expect(400, "MaxPostPreDataLengthExceededError");
    }
}
