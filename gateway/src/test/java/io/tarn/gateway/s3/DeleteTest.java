package io.tarn.gateway.s3;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DeleteTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    @Test
    void deletingWhatIsNotThereSucceeds() {
        tarn.request("DELETE", "/absent").send().expect(204);
        tarn.raw("DELETE", "/absent/k").send().expect(404, "NoSuchBucket");
    }

    @Test
    void aBulkDeleteTakesAnyChecksumButNeedsOne() {
        String document = "<Delete><Object><Key>k</Key></Object></Delete>";
        tarn.put("/k", "");
        tarn.request("POST", "?delete").body(document).send().expect(400, "InvalidRequest");
        tarn.request("POST", "?delete")
                .header("x-amz-checksum-crc32", "AAAAAA==")
                .body(document)
                .send()
                .expect(400, "BadDigest");
        tarn.head("/k").expect(200);
        String md5 = TestData.base64(TestData.digest("MD5", document.getBytes(UTF_8)));
        tarn.request("POST", "?delete")
                .header("Content-MD5", md5)
                .body(document)
                .send()
                .expect(200);
        tarn.head("/k").expect(404);
    }

    @Test
    void eachKeyOfABulkDeleteHasItsOwnOutcome() {
        List.of("%20a%01", "changed", "versioned", "sized", "null").forEach(key -> tarn.put("/" + key, ""));
        RawReply reply = delete("""
                <Object><Key> a&#1;</Key></Object>
                <Object><Key>versioned</Key><VersionId>7</VersionId></Object>
                <Object><Key>sized</Key><Size>5</Size></Object>
                <Object><Key>changed</Key><ETag>"x"</ETag></Object>
                <Object><Key>null</Key><VersionId>null</VersionId></Object>
                <Object><Key>absent</Key></Object>""");
        assertThat(reply.all("Deleted"))
                .containsExactly(
                        "<Key> a&#1;</Key>", "<Key>null</Key><VersionId>null</VersionId>", "<Key>absent</Key>");
        assertThat(reply.all("Code")).containsExactly("InvalidArgument", "PreconditionFailed", "PreconditionFailed");
        assertThat(tarn.get("").all("Key")).containsExactly("changed", "sized", "versioned");
    }

    @Test
    void aBulkDeleteHasAwsLimits() {
        String object = "<Object><Key>k</Key></Object>";
        assertThat(delete("<Quiet>true</Quiet>" + object.repeat(1000))
                        .expect(200)
                        .all("Deleted"))
                .isEmpty();
        delete(object.repeat(1001)).expect(400, "MalformedXML");
        delete("").expect(400, "MalformedXML");
        delete(" ".repeat(8 << 20)).expect(400, "MaxMessageLengthExceeded");
    }

    private static RawReply delete(String objects) {
        return tarn.request("POST", "?delete")
                .hashedBody("<Delete>" + objects + "</Delete>")
                .send();
    }
}
