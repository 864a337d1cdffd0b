package io.tarn.gateway.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.admin.AdminApi;
import io.tarn.gateway.admin.Json;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.RegisterExtension;
import software.amazon.awssdk.core.sync.RequestBody;

/** A store, and a second one that is its remote "far". */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class TwoStores {
    @RegisterExtension
    final TestGateway tarn = new TestGateway();

    @RegisterExtension
    final TestGateway far = new TestGateway();

    static final String KEYS = "'accessKey':'tarn-test','secretKey':'tarn-test-secret'";
    /** The fields that join this test's two buckets. */
    static final String ENDS = "'name':'m','bucket':'@here','remote':'far','remoteBucket':'@there'";

    @BeforeEach
    void addRemote() {
        admin("add-remote", "'name':'far','url':'" + far.endpoint() + "'," + KEYS)
                .expect(200);
    }

    @AfterEach
    void removeAll() {
        tarn.store()
                .mirrors()
                .list()
                .forEach(each -> tarn.store().mirrors().remove(each.mirror().getName()));
        tarn.store()
                .remotes()
                .list()
                .forEach(each -> tarn.store().remotes().remove(each.remote().name()));
    }

    RawReply admin(String route, String fields) {
        String json = fields.replace("@here", tarn.bucket()).replace("@there", far.bucket());
        return tarn.raw("POST", AdminApi.PATH + route)
                .hashedBody("{" + json.replace('\'', '"') + "}")
                .send();
    }

    List<Json> lines(String route, String fields) {
        return admin(route, fields).expect(200).text().lines().map(Json::parse).toList();
    }

    static void expectRefusal(RawReply reply, String words) {
        assertThat(reply.status()).as(reply.text()).isIn(400, 409);
        assertThat(reply.text()).contains(words);
    }

    Json run() {
        return lines("run-mirror", "'name':'m'").getLast();
    }

    /** Makes a pass that must leave nothing to do, and returns its counts. */
    Json pass() {
        Json status = run();
        assertThat(status.text("state")).as(status.toString()).isEqualTo("current");
        return status.object("lastPass");
    }

    Json status() {
        return lines("list-mirrors", "'name':'m'").stream()
                .filter(line -> line.type().equals("mirror"))
                .findFirst()
                .orElseThrow();
    }

    Map<String, String> uncopied() {
        Map<String, String> reasons = new TreeMap<>();
        lines("list-uncopied", "'name':'m'").stream()
                .filter(line -> line.type().equals("uncopied"))
                .forEach(line -> reasons.put(line.text("key"), line.text("reason")));
        return reasons;
    }

    /** All that a client sees of each object under a prefix, but for its time and ETag. */
    static Map<String, String> contents(TestGateway side, String bucket, String prefix) {
        Map<String, String> all = new TreeMap<>();
        side.s3()
                .listObjectsV2Paginator(list -> list.bucket(bucket).prefix(prefix))
                .contents()
                .forEach(listed -> {
                    var got =
                            side.s3().getObjectAsBytes(get -> get.bucket(bucket).key(listed.key()));
                    Map<String, List<String>> headers =
                            new TreeMap<>(got.response().sdkHttpResponse().headers());
                    headers.keySet()
                            .removeIf(name -> !name.matches("(?i)content-.*|cache-control|expires|x-amz-meta-.*"));
                    var tags =
                            side.s3().getObjectTagging(get -> get.bucket(bucket).key(listed.key()));
                    all.put(
                            listed.key().substring(prefix.length()),
                            TestData.etag(got.asByteArray()) + headers + tags.tagSet());
                });
        return all;
    }

    static Map<String, String> contents(TestGateway side) {
        return contents(side, side.bucket(), "");
    }

    static void putWithEverything(TestGateway side, String target, byte[] content) {
        side.request("PUT", target)
                .header("content-type", "text/x-test; charset=utf-8")
                .header("content-encoding", "gzip")
                .header("content-disposition", "attachment; filename=\"a b.txt\"")
                .header("content-language", "fr")
                .header("cache-control", "max-age=60, public")
                .header("expires", "Thu, 01 Jan 2037 00:00:00 GMT")
                .header("x-amz-meta-colour", "deep blue")
                .header("x-amz-tagging", "a%20b=c%2Bd%3D&empty=&ville=Z%C3%BCrich")
                .body(content)
                .send()
                .expect(200);
    }

    static void putWithCustomerKey(TestGateway side, String key) throws Exception {
        byte[] secret = TestData.bytes(32);
        side.secureS3()
                .putObject(
                        put -> put.bucket(side.bucket())
                                .key(key)
                                .sseCustomerAlgorithm("AES256")
                                .sseCustomerKey(TestData.base64(secret))
                                .sseCustomerKeyMD5(TestData.base64(TestData.digest("MD5", secret))),
                        RequestBody.fromString("secret"));
    }

    /** Makes the remote refuse the actions on the keys that match. */
    void deny(String action, String keys) {
        String policy = "{'Statement':{'Effect':'Deny','Principal':'*','Action':'%s','Resource':'arn:aws:s3:::%s/%s'}}"
                .formatted(action, far.bucket(), keys);
        far.request("PUT", "?policy").body(policy.replace('\'', '"')).send().expect(204);
    }

    void allowAll() {
        far.request("DELETE", "?policy").send().expect(204);
    }

    static void await(BooleanSupplier condition) {
        for (int looks = 0; !condition.getAsBoolean(); looks++) {
            assertThat(looks).as("looks in vain").isLessThan(2400);
            LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
        }
    }
}
