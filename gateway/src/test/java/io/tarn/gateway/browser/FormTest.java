package io.tarn.gateway.browser;

import static io.tarn.gateway.testing.Forms.BOUNDARY;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.testing.Forms;
import io.tarn.gateway.testing.Mutations;
import io.tarn.gateway.testing.TestData;
import io.tarn.objects.ByteSource;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class FormTest {
    private static final String DELIMITER = "\r\n--" + BOUNDARY;
    private static final String POLICY = """
            {"expiration": "2030-01-01T00:00:00.000Z", "conditions": [{"bucket": "b"},
              ["starts-with", "$Content-Type", "image/"], ["eq", "$key", "\\$k"], ["content-length-range", 1, "9"],]}""";

    private record Parsed(Map<String, String> fields, String file) {}

    private static Parsed parse(String contentType, String body, Random random) {
        ByteBuffer rest = ISO_8859_1.encode(body);
        int longestRead = 1 << random.nextInt(16);
        ByteSource wire = into -> {
            byte[] run =
                    new byte[Math.min(1 + random.nextInt(longestRead), Math.min(into.remaining(), rest.remaining()))];
            rest.get(run);
            into.put(run);
            return run.length == 0 ? -1 : run.length;
        };
        Form form = new Form(contentType, wire);
        ByteBuffer file = ByteBuffer.allocate((int) form.bytesLeftOf(body.length()));
        for (int count = 0; count >= 0; ) {
            count = form.file().read(file.limit(Math.min(file.capacity(), file.position() + 1 + random.nextInt(9000))));
        }
        form.finish();
        return new Parsed(form.fields(), ISO_8859_1.decode(file.flip()).toString());
    }

    private static Parsed parse(String body) {
        return parse(Forms.CONTENT_TYPE, body, new Random(1));
    }

    /** Full of what is almost a delimiter. */
    private static String awkward(int pieces, Random random) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < pieces; i++) {
            text.append(DELIMITER, 0, random.nextInt(DELIMITER.length())).repeat('x', random.nextInt(2));
        }
        return text.toString();
    }

    @Property(tries = 300, seed = "1")
    void fieldsAndFileSurviveHoweverTheBodyArrives(@ForAll Random random) {
        Map<String, String> fields = Map.of("key", awkward(random.nextInt(9), random), "empty", "");
        String file = awkward(random.nextInt(1 << random.nextInt(13)), random);
        assertThat(parse(Forms.CONTENT_TYPE, Forms.body(fields, "f", file), random))
                .isEqualTo(new Parsed(fields, file));
    }

    @Property(tries = 300, seed = "2")
    void aBodyThatIsCutIsNeverTakenForWhole(@ForAll Random random) {
        String body = Forms.body(Map.of("key", "k"), "f", "content");
        String cut = body.substring(0, random.nextInt(body.length() - "\r\n".length()));
        assertThatThrownBy(() -> parse(Forms.CONTENT_TYPE, cut, random)).hasMessageStartingWith("MalformedPOSTRequest");
    }

    @Property(tries = 3000, seed = "3")
    void damageIsReadOrRefusedAsTheClientsFault(@ForAll Random random) {
        String body = Mutations.mutate(Forms.body(Map.of("key", "${filename}"), "f", "content"), random);
        String type = random.nextInt(9) == 0 ? Mutations.mutate(Forms.CONTENT_TYPE, random) : Forms.CONTENT_TYPE;
        String policy = Mutations.mutate(POLICY, random);
        for (Runnable parser : List.<Runnable>of(() -> parse(type, body, random), () -> policy(policy))) {
            Throwable failure = catchThrowable(parser::run);
            if (failure != null) {
                assertThat(failure)
                        .isInstanceOfSatisfying(
                                S3Exception.class,
                                refusal -> assertThat(refusal.error().status()).isEqualTo(400));
            }
        }
    }

    @Test
    void otherWritersFormsAreRead() {
        String body = "a preamble\r\n--b b \t\r\ncontent-disposition: form-data; NAME=Key\r\n\r\nup/${filename}"
                + "\r\n--b b\r\nContent-Disposition: form-data; filename=\"C:\\a; name=b\\c.txt\"; name=\"file\"\r\n\r\n"
                + "\r\n--b b--";
        assertThat(parse("Multipart/Form-Data; charset=utf-8; boundary=\"b b\"", body, new Random(1)))
                .isEqualTo(new Parsed(Map.of("key", "up/c.txt"), ""));
    }

    @Test
    void fieldsAreLimitedBeforeTheFileAfterItAndWhenExpanded() {
        String full = "x".repeat(Form.MAX_FIELD_BYTES);
        assertThat(parse(Forms.body(Map.of("a", full.substring(300)), "f", full + full))
                        .file())
                .isEqualTo(full + full);
        for (String body : List.of(
                Forms.body(Map.of("a", full), "f", ""),
                full + "\r\n" + Forms.body(Map.of(), "f", ""),
                Forms.body(Map.of(), full, ""),
                Forms.body(Map.of(), "f", "").replace("Upload", full),
                Forms.body(Map.of("a", "${filename}".repeat(500)), "f".repeat(9000), ""))) {
            assertThatThrownBy(() -> parse(body)).hasMessageStartingWith("MaxPostPreDataLengthExceededError");
        }
        for (String body : List.of(
                Forms.body(Map.of(), "f", "").replace("submit", "file"),
                Forms.body(Map.of(), "f", "").replace("\"file\"", "other"))) {
            assertThatThrownBy(() -> parse(body)).hasMessageContaining("exactly one field named 'file'");
        }
    }

    private static FormPolicy policy(String json) {
        return FormPolicy.parse(TestData.base64(json.getBytes(ISO_8859_1)));
    }

    @Test
    void aPolicyCoversEveryFieldAndEachTypeOfAList() {
        FormPolicy policy = policy(POLICY);
        Instant now = Instant.parse("2029-12-31T23:59:59Z");
        Map<String, String> good = Map.of("key", "$k", "content-type", "image/png, image/gif", "x-ignore-me", "1");
        policy.check("b", good, now);
        assertThat(List.of(policy.leastBytes(), policy.mostBytes())).containsExactly(1L, 9L);
        assertThatThrownBy(() -> policy.check("b", good, now.plusSeconds(2))).hasMessageContaining("expired");
        assertThatThrownBy(() -> policy.check("other", good, now)).hasMessageContaining("field bucket");
        assertThatThrownBy(() -> policy.check("b", Map.of("key", "$k", "content-type", "image/png,text/html"), now))
                .hasMessageContaining("field content-type");
        assertThatThrownBy(() -> policy.check("b", Map.of("key", "$k", "content-type", "image/", "acl", "x"), now))
                .hasMessageContaining("Extra input fields: acl");
        assertThatThrownBy(
                        () -> policy(POLICY.replace("{\"bucket\": \"b\"},", "")).check("b", good, now))
                .hasMessageContaining("Extra input fields: bucket");
    }
}
