package io.tarn.gateway.audit;

import static io.tarn.gateway.testing.TestGateway.ROOT;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.Gateway;
import io.tarn.gateway.admin.AdminApi;
import io.tarn.gateway.admin.Json;
import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.testing.RawConnection;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import io.tarn.gateway.testing.TestUsers;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test has a gateway of its own, since closing one is what makes its files complete. */
class AuditTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    @TempDir
    Path folder;

    private Gateway gateway;

    private RawRequest request(String method, String target) throws IOException {
        if (gateway == null) {
            gateway = Gateway.start(TestGateway.audited(folder.resolve("log")), tarn.store());
        }
        InetSocketAddress address = new InetSocketAddress(TestGateway.ANY_PORT.getAddress(), gateway.port());
        return new RawRequest(address, ROOT, method, target.replace("@", tarn.bucket()));
    }

    private RawReply admin(String route, String json) throws IOException {
        return request("POST", AdminApi.PATH + route)
                .hashedBody(json.replace("@", tarn.bucket()).replace('\'', '"'))
                .send();
    }

    private RawRequest query(String service, String action, String parameters) throws IOException {
        return TestUsers.query(request("POST", "/"), service, action, parameters);
    }

    @AfterEach
    void stop() {
        if (gateway != null) {
            gateway.close();
            gateway = null;
        }
    }

    @AfterEach
    void reset() {
        AuditSettings.DEFAULT.write(tarn.store().namespace().documents());
    }

    private List<Json> lines(String suffix) throws IOException {
        stop();
        return Files.readAllLines(folder.resolve("log" + suffix)).stream()
                .map(Json::parse)
                .toList();
    }

    private static String gist(Json line) {
        return String.join(" ", line.text("caller"), line.text("action"), line.text("resource"), line.text("outcome"))
                .replaceAll("arn:aws:\\w+::0*:", "")
                .replace(tarn.bucket(), "@");
    }

    private static Json find(List<Json> lines, String action) {
        return lines.stream()
                .filter(line -> line.text("action", "").equals(action))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void aChangeThroughAnyApiHasOneLineAndNoSecret() throws IOException {
        Json user = Json.parse(admin("add-user", "{'name':'ann','as':'trainer','buckets':['@']}")
                .expect(200)
                .text());
        String trust = TestUsers.policy("'Effect':'Allow','Action':'sts:AssumeRole','Principal':{'AWS':'*'}");
        query(
                        "iam",
                        "CreateRole",
                        "RoleName=r&AssumeRolePolicyDocument=" + URLEncoder.encode(trust, StandardCharsets.UTF_8))
                .send()
                .expect(200);
        RawReply session = query(
                        "sts",
                        "AssumeRole",
                        "RoleArn=arn:aws:iam::000000000000:role/r&RoleSessionName=ss&ExternalId=hush")
                .as(new Credentials(user.text("accessKey"), user.text("secretKey")))
                .send()
                .expect(200);
        request("PUT", "/@?policy")
                .body(TestUsers.policy(TestUsers.toAnyone(TestUsers.deny("s3:GetObject", tarn.bucket() + "/hush"))))
                .send()
                .expect(204);
        RawReply taken = request("PUT", "/@--snap-a").presigned(60).send().expect(200);
        String reason = "\\'}\\n\\u001b[2J\\u2028";
        admin("pin", "{'snapshot':'@--snap-a','reason':'" + reason + "'}").expect(200);
        // None of these changes a rule.
        request("PUT", "/@/k").send().expect(200);
        request("PUT", "/@?policy").body("{").send().expect(400);
        query("iam", "ListUsers", "").send().expect(200);
        admin("list-pins", "{}").expect(200);

        List<Json> lines = lines("");
        assertThat(lines.stream().map(AuditTest::gist))
                .containsExactlyInAnyOrder(
                        "root admin:add-user user/ann OK",
                        "root iam:CreateRole role/r OK",
                        "user/ann sts:AssumeRole role/r OK",
                        "root s3:PutBucketPolicy @ OK",
                        "root s3:CreateBucket @--snap-a OK",
                        "root admin:pin @--snap-a OK");
        Json snapshot = find(lines, "s3:CreateBucket");
        assertThat(List.of(snapshot.text("requestId"), snapshot.text("source"), snapshot.text("node")))
                .containsExactly(taken.header("x-amz-request-id"), "127.0.0.1", "test");
        assertThat(find(lines, "admin:pin").object("details").text("reason")).isEqualTo("\"}\n\u001b[2J\u2028");
        assertThat(Files.readString(folder.resolve("log")))
                .contains(user.text("accessKey"), session.one("AccessKeyId"))
                .doesNotContain(user.text("secretKey"), session.one("SecretAccessKey"), session.one("SessionToken"))
                .doesNotContain("hush", "Signature", "\u001b");
        assertThat(lines(".denials")).isEmpty();
        assertThat(lines(".access")).isEmpty();
        assertThat(folder.resolve("log.state")).isDirectoryNotContaining("glob:**.intent");
    }

    @ParameterizedTest
    @ValueSource(strings = {"http://ann:hush@127.0.0.1", "ann:hush@127.0.0.1", "http://ann:hush/x@127.0.0.1"})
    void aPasswordInAUrlIsRefusedAndNotLogged(String url) throws IOException {
        Credentials stranger = new TestUsers(tarn).create("stranger" + url.length());
        String remote = "{'name':'r','url':'%s','ca':'hush PRIVATE KEY','accessKey':'a','secretKey':'b'}"
                .formatted(url)
                .replace('\'', '"');
        assertThat(admin("add-remote", remote).expect(400).text()).doesNotContain("hush");
        request("POST", AdminApi.PATH + "add-remote")
                .as(stranger)
                .hashedBody(remote)
                .send()
                .expect(403);
        query("iam", "CreateOpenIDConnectProvider", "Url=" + URLEncoder.encode(url, StandardCharsets.UTF_8))
                .as(stranger)
                .send()
                .expect(400, "InvalidInput");
        assertThat(lines("").toString() + lines(".denials"))
                .contains("admin:add-remote")
                .doesNotContain("hush");
    }

    @Test
    void eachDenialHasALine() throws IOException {
        Credentials bob = new TestUsers(tarn).create("bob");
        Credentials forged = new Credentials(bob.accessKey(), "guess");
        request("GET", "/@/k").as(null).send().expect(403);
        request("PUT", "/@?acl").as(bob).send().expect(403);
        request("GET", "/@/forged").as(forged).presigned(60).send().expect(403);
        request("GET", "/@").as(new Credentials("swapped-secret", "key")).send().expect(403);
        request("GET", "/")
                .as(null)
                .header("authorization", "Basic hush")
                .send()
                .expect(400);
        query("iam", "DeleteUser", "UserName=bob").as(bob).send().expect(403);
        query("iam", "GetUser", "").as(forged).send().expect(403);
        query("sts", "AssumeRoleWithWebIdentity", "WebIdentityToken=hush")
                .as(null)
                .send()
                .expect(400);
        request("POST", AdminApi.PATH + "set-audit")
                .as(bob)
                .hashedBody("{}")
                .send()
                .expect(403);
        String delete = "<Delete><Object><Key>k</Key></Object></Delete>";
        request("POST", "/@?delete")
                .as(bob)
                .header("content-md5", TestData.base64(TestData.digest("MD5", delete.getBytes(StandardCharsets.UTF_8))))
                .body(delete)
                .send()
                .expect(200);
        request("GET", "/@/absent").send().expect(404);

        List<Json> lines = lines(".denials");
        assertThat(lines.stream().map(AuditTest::gist))
                .containsExactlyInAnyOrder(
                        "anonymous s3:GetObject @/k AccessDenied",
                        "user/bob s3:PutBucketAcl @ AccessDenied",
                        "unverified s3:GetObject @/forged SignatureDoesNotMatch",
                        "unverified s3:ListObjects @ InvalidAccessKeyId",
                        "unverified s3:ListBuckets * InvalidRequest",
                        "user/bob iam:DeleteUser user/bob AccessDenied",
                        "unverified iam:GetUser * SignatureDoesNotMatch",
                        "anonymous sts:AssumeRoleWithWebIdentity * InvalidIdentityToken",
                        "user/bob admin:set-audit * AccessDenied",
                        "user/bob s3:DeleteObjects @ PartlyDenied");
        assertThat(find(lines, "iam:GetUser").text("accessKey")).isEqualTo(bob.accessKey());
        assertThat(lines.toString()).doesNotContain("hush", "swapped", "X-Amz");
        assertThat(lines("")).isEmpty();
    }

    @Test
    void aFloodIsCountedAndHidesNothingElse() throws IOException {
        Credentials eve = new TestUsers(tarn).create("eve");
        int flood = 150;
        for (int i = 0; i < flood; i++) {
            request("GET", "/@/" + "%01".repeat(1000)).as(null).send().expect(403);
        }
        request("GET", "/@/k").as(eve).send().expect(403);
        request("DELETE", "/@?policy").send().expect(204);

        List<Json> lines = lines(".denials");
        long dropped = lines.stream()
                .filter(line -> line.type().equals("dropped"))
                .mapToLong(line -> line.number("lines"))
                .sum();
        List<Json> kept =
                lines.stream().filter(line -> line.type().equals("denial")).toList();
        assertThat(dropped).isPositive().isEqualTo(flood + 1 - kept.size());
        assertThat(kept.stream().map(AuditTest::gist)).contains("user/eve s3:GetObject @/k AccessDenied");
        assertThat(lines("")).hasSize(1);
    }

    @Test
    void aChangeThatACrashInterruptedGetsItsLineAtTheNextStart() throws IOException {
        AuditLog.Config config = new AuditLog.Config(folder.resolve("log"), "test");
        try (AuditLog log = AuditLog.open(config, tarn.store())) {
            Event event = new Event(() -> "127.0.0.1");
            event.open(log, "id");
            event.named("iam", "CreateUser");
            event.beginChange();
        }
        AuditLog.open(config, tarn.store()).close();
        AuditLog.open(config, tarn.store()).close();
        assertThat(lines("").stream().map(AuditTest::gist)).containsExactly("unverified iam:CreateUser * Unknown");
    }

    @Test
    void aChangeHasItsLineThoughItsClientHangsUp() throws Exception {
        // The answer names each missing key, which is more than the sockets hold.
        Json dataset = new Json()
                .put("bucket", tarn.bucket())
                .put("prefix", "p".repeat(1000))
                .put("keys", Collections.nCopies(10_000, "k"));
        RawRequest evict = request("POST", AdminApi.PATH + "evict-cache").hashedBody(dataset.toString());
        try (RawConnection client =
                new RawConnection(new InetSocketAddress(TestGateway.ANY_PORT.getAddress(), gateway.port()))) {
            client.write(evict.head()).write(evict.body()).readHead().expect(200);
        }
        await(() -> folder.resolve("log").toFile().length() > 0);
        assertThat(lines("").stream().map(AuditTest::gist)).containsExactly("root admin:evict-cache @ IncompleteBody");
    }

    @Test
    void theLogGoesOnlyWhereItsSetterMayWrite() throws IOException {
        String own = tarn.newBucket();
        Credentials auditor = new TestUsers(tarn)
                .create("auditor", TestUsers.allow("tarn:PutAudit", "*"), TestUsers.allow("s3:PutObject", own + "/*"));
        for (String bucket : List.of(tarn.bucket(), own)) {
            request("POST", AdminApi.PATH + "set-audit")
                    .as(auditor)
                    .hashedBody(new Json().put("bucket", bucket).toString())
                    .send()
                    .expect(bucket.equals(own) ? 200 : 403);
        }
    }

    @Test
    void linesReachALockedAndEncryptedBucketAfterAnOutage() throws Exception {
        request("PUT", "/trail")
                .header("x-amz-bucket-object-lock-enabled", "true")
                .send()
                .expect(200);
        putSetting("object-lock", """
                <ObjectLockConfiguration><ObjectLockEnabled>Enabled</ObjectLockEnabled><Rule><DefaultRetention>\
                <Mode>COMPLIANCE</Mode><Days>1</Days></DefaultRetention></Rule></ObjectLockConfiguration>""");
        // Nothing can be stored until this key exists.
        putSetting("encryption", """
                <ServerSideEncryptionConfiguration><Rule><ApplyServerSideEncryptionByDefault>\
                <SSEAlgorithm>aws:kms</SSEAlgorithm><KMSMasterKeyID>late</KMSMasterKeyID>\
                </ApplyServerSideEncryptionByDefault></Rule></ServerSideEncryptionConfiguration>""");
        admin("set-audit", "{'bucket':'absent'}").expect(404);
        admin("set-audit", "{'bucket':'trail','dataAccess':true}").expect(200);
        stop();
        request("PUT", "/@/data").send().expect(200);
        await(() -> folder.resolve("log.access").toFile().length() > 0);
        assertThat(keys("")).isEmpty();
        admin("create-key", "{'name':'late'}").expect(200);

        await(() -> delivered("access/").contains(tarn.bucket() + "/data"));
        await(() -> delivered("change/").contains("admin:create-key"));
        List<Json> changes = lines("");
        assertThat(delivered("change/").lines())
                .containsOnlyOnceElementsOf(changes.stream().map(Json::toString).toList());
        assertThat(lines(".access").stream().map(AuditTest::gist))
                .contains("root s3:PutObject @/data OK")
                .noneMatch(line -> line.contains("trail/"));
        RawReply object =
                tarn.raw("GET", "/trail/" + keys("change/").getFirst()).send();
        assertThat(object.header("x-amz-object-lock-mode")).isEqualTo("COMPLIANCE");
        assertThat(object.header("x-amz-server-side-encryption-aws-kms-key-id")).isEqualTo("late");
    }

    private void putSetting(String name, String xml) throws IOException {
        request("PUT", "/trail?" + name).body(xml).send().expect(200);
    }

    private static List<String> keys(String prefix) {
        return tarn.raw("GET", "/trail").send().all("Key").stream()
                .filter(key -> key.startsWith(prefix))
                .toList();
    }

    private static String delivered(String prefix) {
        return String.join(
                "",
                keys(prefix).stream()
                        .map(key -> tarn.raw("GET", "/trail/" + key).send().text())
                        .toList());
    }

    private static void await(Supplier<Boolean> condition) throws InterruptedException {
        for (int i = 0; i < 300 && !condition.get(); i++) {
            Thread.sleep(200);
        }
        assertThat(condition.get()).isTrue();
    }
}
