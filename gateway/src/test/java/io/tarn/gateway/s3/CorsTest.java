package io.tarn.gateway.s3;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.TestGateway;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.services.s3.model.CORSRule;

class CorsTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private static final String ALLOW_ORIGIN = "Access-Control-Allow-Origin";
    private static final List<CORSRule> RULES = List.of(
            CORSRule.builder()
                    .id("<app>")
                    .allowedOrigins("https://*.example.com")
                    .allowedMethods("GET", "PUT")
                    .allowedHeaders("x-amz-*", "Content-Type")
                    .exposeHeaders("ETag")
                    .maxAgeSeconds(60)
                    .build(),
            CORSRule.builder().allowedOrigins("*").allowedMethods("HEAD").build());

    @BeforeEach
    void setRules() {
        tarn.s3().putBucketCors(put -> put.bucket(tarn.bucket()).corsConfiguration(all -> all.corsRules(RULES)));
    }

    private static RawReply preflight(String origin, String method, String headers) {
        return tarn.request("OPTIONS", "/k")
                .as(null)
                .header("Origin", origin)
                .header("Access-Control-Request-Method", method)
                .header("Access-Control-Request-Headers", headers)
                .send();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            https://a.example.com      | PUT    | X-Amz-Date, content-type | https://a.example.com
            https://a.example.com      | PUT    | x-amz-date, range        |
            https://a.example.com      | DELETE | ''                       |
            https://example.com        | GET    | ''                       |
            https://a.example.com.test | GET    | ''                       |
            null                       | HEAD   | ''                       | *
            """)
    void theFirstRuleThatMatchesAnswersAPreflight(String origin, String method, String headers, String allowed) {
        RawReply reply = preflight(origin, method, headers).expect(allowed == null ? 403 : 200);
        assertThat(reply.header(ALLOW_ORIGIN)).isEqualTo(allowed);
        assertThat(reply.header("Access-Control-Allow-Credentials")).isEqualTo(origin.equals(allowed) ? "true" : null);
        if (origin.equals(allowed)) {
            assertThat(reply.header("Access-Control-Allow-Headers")).isEqualTo("x-amz-date, content-type");
            assertThat(reply.header("Access-Control-Max-Age")).isEqualTo("60");
        }
    }

    @Test
    void repliesAndErrorsCarryTheHeadersUntilTheRulesGo() {
        String origin = "https://a.example.com";
        assertThat(tarn.s3().getBucketCors(get -> get.bucket(tarn.bucket())).corsRules())
                .isEqualTo(RULES);
        for (RawReply reply : List.of(
                tarn.request("PUT", "/k")
                        .header("Origin", origin)
                        .body("text")
                        .send()
                        .expect(200),
                tarn.cacheRequest("GET", "/missing")
                        .header("Origin", origin)
                        .send()
                        .expect(404),
                tarn.request("GET", "/k")
                        .as(null)
                        .header("Origin", origin)
                        .send()
                        .expect(403))) {
            assertThat(reply.header(ALLOW_ORIGIN)).isEqualTo(origin);
            assertThat(reply.header("Access-Control-Expose-Headers")).isEqualTo("ETag");
            assertThat(reply.header("Vary")).startsWith("Origin");
        }
        tarn.raw("GET", "/no-such-bucket").header("Origin", origin).send().expect(404, "NoSuchBucket");
        tarn.request("OPTIONS", "/k").as(null).header("Origin", origin).send().expect(400);

        tarn.s3().deleteBucketCors(delete -> delete.bucket(tarn.bucket()));
        tarn.get("?cors").expect(404, "NoSuchCORSConfiguration");
        preflight(origin, "GET", "").expect(403, "AccessForbidden");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            <AllowedMethod>PATCH</AllowedMethod>           | 1    | InvalidRequest
            <AllowedOrigin>*.*</AllowedOrigin>             | 1    | InvalidRequest
            <ExposeHeader>a&#13;&#10;b: c</ExposeHeader>   | 1    | InvalidRequest
            <MaxAgeSeconds>-1</MaxAgeSeconds>              | 1    | MalformedXML
            <AllowedOrigins>*</AllowedOrigins>             | 1    | MalformedXML
            ''                                             | 0    | MalformedXML
            ''                                             | 101  | MalformedXML
            ''                                             | 1000 | MaxMessageLengthExceeded
            """)
    void badRulesAreRefusedAndTheOldOnesStay(String element, int ruleCount, String code) {
        String rule = "<CORSRule><AllowedOrigin>*</AllowedOrigin><AllowedMethod>GET</AllowedMethod>" + element
                + "</CORSRule>";
        tarn.request("PUT", "?cors")
                .hashedBody("<CORSConfiguration>" + rule.repeat(ruleCount) + "</CORSConfiguration>")
                .send()
                .expect(400, code);
        assertThat(tarn.get("?cors").all("CORSRule")).hasSize(2);
    }
}
