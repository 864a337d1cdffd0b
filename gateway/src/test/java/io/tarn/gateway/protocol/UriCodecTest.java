package io.tarn.gateway.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.URLDecoder;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.utils.http.SdkHttpUtils;

class UriCodecTest {
    @Property(seed = "1")
    void encodesLikeTheAwsSdkAndDecodesBack(@ForAll String text) {
        assertThat(UriCodec.encodeComponent(text)).isEqualTo(SdkHttpUtils.urlEncode(text));
        assertThat(UriCodec.encodePath(text)).isEqualTo(SdkHttpUtils.urlEncodeIgnoreSlashes(text));
        assertThat(UriCodec.decode(UriCodec.encodePath(text))).isEqualTo(text);
    }

    @Property(seed = "2", tries = 3000)
    void decodesAnyTextLikeTheJdkOrRefusesIt(
            @ForAll @Chars({'%', '+', '2', '5', 'c', '3', 'A', '9', '/', 'z'}) String raw) {
        try {
            assertThat(UriCodec.decode(raw)).isEqualTo(URLDecoder.decode(raw, UTF_8));
        } catch (S3Exception e) {
            assertThat(e.error()).isEqualTo(S3Error.InvalidURI);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"%", "a%2", "%%41", "%zz", "%+1", "%ff", "%c0%af", "%ed%a0%80", "%e2%82"})
    void refusesBadEscapesAndBadUtf8(String raw) {
        assertThatThrownBy(() -> UriCodec.decode(raw)).hasMessageStartingWith("InvalidURI");
    }

    @ParameterizedTest
    @CsvSource({
        "b.localhost:9000, b",
        "B.LOCALHOST, b",
        "a.b.s3.example.org, a.b",
        "b.example.org, b",
        "s3.example.org:443,",
        "localhost,",
        "notlocalhost,",
        ".localhost,",
        "127.0.0.1:9000,",
        "[::1]:9000,",
        "[::1],"
    })
    void findsTheBucketInAHostName(String host, String bucket) {
        assertThat(new VirtualHosts(List.of("example.org", "S3.example.org")).bucket(host))
                .isEqualTo(bucket);
    }
}
