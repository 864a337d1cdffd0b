package io.tarn.gateway.console;

import static io.tarn.gateway.testing.TestGateway.ROOT;
import static io.tarn.gateway.testing.TestUsers.allow;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.admin.AdminApi;
import io.tarn.gateway.admin.Json;
import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestGateway;
import io.tarn.gateway.testing.TestUsers;
import java.net.URLEncoder;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The server's side of the console. The pages themselves are tested in a browser. */
class ConsoleTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private static final TestUsers users = new TestUsers(tarn);
    private static final String POLICY = "content-security-policy";

    private static RawRequest file(String name) {
        return tarn.raw("GET", "/_tarn/console/" + name).as(null);
    }

    private static RawRequest admin(String call, String json) {
        return tarn.raw("POST", AdminApi.PATH + call)
                .hashedBody(json.replace("@", tarn.bucket()).replace('\'', '"'));
    }

    private static String token(long secondsLeft) {
        return "console.1." + (Instant.now().getEpochSecond() + secondsLeft) + ".";
    }

    private static Credentials derive(Credentials keys, String token) {
        byte[] secret = RawRequest.hmac("HmacSHA256", keys.secretKey().getBytes(UTF_8), token);
        return new Credentials(keys.accessKey(), HexFormat.of().formatHex(secret));
    }

    private static RawReply ownRights(Credentials signer, String token) {
        return admin("own-rights", "{'bucket':'@','actions':['tarn:Diff','tarn:Restore']}")
                .as(signer)
                .header("x-amz-security-token", token)
                .send();
    }

    @Test
    void thePageHasAFreshNonceAndAllThatItNamesIsServed() {
        RawReply page = file("").send().expect(200);
        assertThat(page.header(POLICY))
                .contains("default-src 'none'", "script-src 'nonce-")
                .isNotEqualTo(file("").send().header(POLICY));
        List<String> names = Pattern.compile("(?:src|href)=\"(.*?)\"")
                .matcher(page.text())
                .results()
                .map(found -> found.group(1))
                .toList();
        assertThat(names).contains("/_tarn/console/app.js").allSatisfy(path -> {
            assertThat(path).startsWith("/_tarn/console/");
            String name = path.substring("/_tarn/console/".length());
            String etag = file(name).send().expect(200).header("etag");
            file(name).header("if-none-match", etag).send().expect(304);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"/_tarn/console", "/_tarn%2Fconsole%2F", "/_tarn%2fconsole/", "/%5Ftarn/console/"})
    void thePageHasOneAddress(String path) {
        assertThat(tarn.raw("GET", path).as(null).send().expect(302).header("location"))
                .isEqualTo("/_tarn/console/");
    }

    @ParameterizedTest
    @ValueSource(strings = {"index.html", "ConsoleFiles.class", "none.js", "pages/../app.js", "pages%2F..%2Fapp.js"})
    void nothingElseIsServed(String name) {
        file(name).send().expect(404, "NoSuchKey");
    }

    @Test
    void aSessionHasItsUsersRightsUntilItExpiresOrTheKeyEnds() {
        Credentials ann = users.create("ann", allow("tarn:Diff", tarn.bucket()));
        String token = token(3600);
        Credentials session = derive(ann, token);
        Json rights = Json.parse(ownRights(session, token).expect(200).text());
        assertThat(rights.text("name")).isEqualTo("ann");
        assertThat(rights.texts("allowed")).containsExactly("tarn:Diff");

        String later = token(7200);
        assertThat(ownRights(session, later).text()).contains("SignatureDoesNotMatch");
        assertThat(ownRights(derive(session, later), later).text()).contains("SignatureDoesNotMatch");
        assertThat(admin("own-buckets", "{}").as(session).send().text()).contains("SignatureDoesNotMatch");
        String expired = token(-1);
        assertThat(ownRights(derive(ann, expired), expired).text()).contains("ExpiredToken");
        for (String bad : List.of(token(13 * 3600), "console.2.1.", token + token, token + "x")) {
            assertThat(ownRights(derive(ann, bad), bad).text()).contains("InvalidToken");
        }

        users.call("UpdateAccessKey", "UserName=ann&Status=Inactive&AccessKeyId=" + ann.accessKey())
                .expect(200);
        assertThat(ownRights(session, token).text()).contains("InvalidAccessKeyId");
        ownRights(derive(ROOT, token), token).expect(200);
    }

    @Test
    void aRolesSessionSignsInUntilTheRoleIsDeleted() {
        String trust = TestUsers.policy("'Effect':'Allow','Action':'sts:AssumeRole','Principal':{'AWS':'*'}");
        users.call("CreateRole", "RoleName=r&AssumeRolePolicyDocument=" + URLEncoder.encode(trust, UTF_8))
                .expect(200);
        RawReply role = TestUsers.query(
                        tarn.raw("POST", "/").as(users.create("cy")),
                        "sts",
                        "AssumeRole",
                        "RoleArn=arn:aws:iam::000000000000:role/r&RoleSessionName=cy")
                .send()
                .expect(200);
        String token = token(3600) + role.one("SessionToken");
        Credentials session = derive(new Credentials(role.one("AccessKeyId"), role.one("SecretAccessKey")), token);
        assertThat(ownRights(session, token).expect(200).text()).contains("assumed-role/r/cy");
        users.call("DeleteRole", "RoleName=r").expect(200);
        assertThat(ownRights(session, token).text()).contains("InvalidToken");
    }

    @ParameterizedTest
    @ValueSource(strings = {"text/html", "image/svg+xml", "application/xml", "image/png,text/html", "unknown/unknown"})
    void whatABrowserMightRunIsSandboxed(String type) {
        tarn.request("PUT", "/page")
                .header("content-type", type)
                .body("<p>")
                .send()
                .expect(200);
        tarn.put("/plain", "<p>");
        assertThat(tarn.get("/page").header(POLICY)).isEqualTo("sandbox");
        assertThat(tarn.get("/plain?response-content-type=" + type.replace("+", "%2B"))
                        .header(POLICY))
                .isEqualTo("sandbox");
        assertThat(tarn.get("/plain").expect(200).headers()).doesNotContainKey(POLICY);
    }

    @Test
    void aFamilyLeavesOutWhatTheCallerMayNotKnowOf() {
        admin("create-snapshot", "{'snapshot':'@--snap-v1'}").send().expect(200);
        for (String clone : List.of("seen", "hidden")) {
            admin("clone", "{'source':'@--snap-v1','bucket':'" + clone + "'}")
                    .send()
                    .expect(200);
        }
        admin("clone", "{'source':'seen','bucket':'seen-too'}").send().expect(200);
        Credentials bob = users.create("bob", allow("tarn:GetLineage s3:ListBucket", tarn.bucket() + " seen*"));
        assertThat(admin("family", "{'bucket':'@'}").send().text()).contains("hidden");
        assertThat(admin("family", "{'bucket':'@'}").as(bob).send().text())
                .containsOnlyOnce("\"bucket\":\"seen\"")
                .contains("seen-too")
                .doesNotContain("hidden");
    }
}
