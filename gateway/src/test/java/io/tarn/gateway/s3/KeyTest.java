package io.tarn.gateway.s3;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.testing.TestGateway;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.utils.http.SdkHttpUtils;

class KeyTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    @Test
    void everyKeyIsItsOwnObject() {
        List<String> keys = List.of(
                "x",
                "/x",
                "//x",
                "https://example.org",
                ".",
                "a/./c",
                "a/../c",
                "c",
                "a",
                "a/",
                "a/b",
                "%3A",
                ":",
                "%",
                "%%",
                "a b",
                "a+b",
                "~*?#&=;",
                " ",
                "\u00e9",
                "e\u0301",
                "😀",
                "<&>\"'",
                "line\r\nbreak\t",
                "\0",
                "a\0",
                "\1\u007f",
                "\uffff",
                "k".repeat(1024));
        for (String key : keys) {
            tarn.request("PUT", "/" + SdkHttpUtils.urlEncodeIgnoreSlashes(key))
                    .body(key.getBytes(UTF_8))
                    .send()
                    .expect(200);
        }
        for (String key : keys) {
            assertThat(tarn.get("/" + SdkHttpUtils.urlEncodeIgnoreSlashes(key)).text())
                    .isEqualTo(key);
        }
        assertThat(tarn.get("?list-type=2&encoding-type=url").all("Key"))
                .map(SdkHttpUtils::urlDecode)
                .containsExactlyInAnyOrderElementsOf(keys);
    }

    @Test
    void reservedCharactersMayBeSentUnescaped() {
        tarn.put("/year=2022/a@b:c", "hello");
        assertThat(tarn.get("/year%3d2022/a%40b%3Ac").text()).isEqualTo("hello");
    }

    @Test
    void aRawPlusIsASpace() {
        tarn.put("/a+b", "space");
        assertThat(tarn.get("/a%20b").text()).isEqualTo("space");
        tarn.get("/a%2Bb").expect(404, "NoSuchKey");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/../c", "/a/../../c", "/%2E%2E", "/%ff", "/%c3"})
    void aKeyThatClimbsOutOrIsNotUtf8IsRefused(String target) {
        tarn.request("PUT", target).send().expect(400, "InvalidURI");
    }

    @Test
    void theLengthLimitCountsBytes() {
        tarn.request("PUT", "/" + "%C3%A9".repeat(512) + "a").send().expect(400, "KeyTooLongError");
    }

    @Test
    void aDirectoryThatIsOnlyImpliedDoesNotExist() {
        tarn.put("/d/f", "");
        tarn.head("/d").expect(404);
        tarn.head("/d/").expect(404);
    }
}
