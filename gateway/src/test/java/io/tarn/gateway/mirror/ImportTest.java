package io.tarn.gateway.mirror;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.tarn.gateway.admin.Json;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class ImportTest extends TwoStores {
    private void putInParts(String target) {
        String upload = target + "?uploadId="
                + far.request("POST", target + "?uploads")
                        .header("x-amz-meta-a", "b")
                        .header("x-amz-tagging", "c=d")
                        .send()
                        .one("UploadId");
        StringBuilder parts = new StringBuilder();
        for (int number = 1; number <= 2; number++) {
            RawReply part = far.request("PUT", upload + "&partNumber=" + number)
                    .body(TestData.bytes(number == 1 ? 5 << 20 : 1000))
                    .send();
            parts.append(
                    "<Part><PartNumber>%d</PartNumber><ETag>%s</ETag></Part>".formatted(number, part.header("etag")));
        }
        far.request("POST", upload)
                .body("<CompleteMultipartUpload>" + parts + "</CompleteMultipartUpload>")
                .send()
                .expect(200);
    }

    private static List<String> digests(TestGateway side, String target) {
        RawReply head = side.request("HEAD", target)
                .header("x-amz-checksum-mode", "ENABLED")
                .send();
        return List.of(head.header("etag"), head.header("x-amz-checksum-crc64nvme"));
    }

    @Test
    void objectsKeepTheirHeadersTagsAndDigests() {
        putWithEverything(far, "/in/a%20b%2Bc%25", TestData.bytes(200_000));
        putInParts("/in/parts");
        List.of("/in/", "/in/empty", "/outside").forEach(target -> far.put(target, ""));
        admin("add-import", ENDS + ",'prefix':'in/'").expect(200);
        pass();
        var expected = contents(far, far.bucket(), "in/");
        expected.remove("");
        assertThat(contents(tarn)).hasSize(3).isEqualTo(expected);
        for (String target : List.of("/a%20b%2Bc%25", "/parts", "/empty")) {
            assertThat(digests(tarn, target)).isEqualTo(digests(far, "/in" + target));
        }
    }

    @Test
    void aLaterPassTakesOnlyWhatChanged() {
        List.of("/same", "/bytes", "/meta", "/tags", "/gone").forEach(target -> far.put(target, "old"));
        long written = Instant.now().getEpochSecond();
        await(() -> Instant.now().getEpochSecond() > written);
        admin("add-import", ENDS).expect(200);
        pass();
        far.put("/bytes", "new");
        far.request("PUT", "/meta").header("x-amz-meta-a", "b").body("old").send();
        far.request("DELETE", "/gone").send();
        far.put("/tags?tagging", "<Tagging><TagSet><Tag><Key>a</Key><Value>b</Value></Tag></TagSet></Tagging>");
        assertThat(pass().number("copied")).isEqualTo(3);
        assertThat(contents(tarn)).containsAllEntriesOf(contents(far)).containsKey("gone");
    }

    @Test
    void aRunTakesInWhatThePassUnderWayHasGoneBy() {
        admin("set-quota", "'bucket':'@here','maxBytes':1000").expect(200);
        far.put("/a", "old");
        admin("add-import", ENDS).expect(200);
        pass();
        far.put("/z", "z".repeat(2000));
        // Until it has saved its progress: a stop may come before the first key's turn.
        await(() -> run().has("pass")
                && tarn.store().mirrors().get("m").mirror().getPass().getAfter().equals("a"));
        far.put("/a", "new");
        run();
        admin("set-quota", "'bucket':'@here','maxBytes':1000000").expect(200);
        await(() -> status().text("state").equals("current"));
        assertThat(tarn.get("/a").text()).isEqualTo("new");
    }

    @Test
    void theBucketsDefaultsApply() {
        tarn.store().namespace().buckets().setVersioning(tarn.bucket(), true);
        tarn.put("?object-lock", """
                <ObjectLockConfiguration><ObjectLockEnabled>Enabled</ObjectLockEnabled><Rule><DefaultRetention>\
                <Mode>GOVERNANCE</Mode><Days>1</Days></DefaultRetention></Rule></ObjectLockConfiguration>""");
        tarn.put("?encryption", """
                <ServerSideEncryptionConfiguration><Rule><ApplyServerSideEncryptionByDefault>\
                <SSEAlgorithm>aws:kms</SSEAlgorithm><KMSMasterKeyID>late</KMSMasterKeyID>\
                </ApplyServerSideEncryptionByDefault></Rule></ServerSideEncryptionConfiguration>""");
        far.put("/whole", "x");
        putInParts("/parts");
        admin("add-import", ENDS).expect(200);
        assertThat(run().text("error")).contains("no key named late");
        admin("create-key", "'name':'late'").expect(200);
        await(() -> status().text("state").equals("current"));
        assertThat(contents(tarn)).isEqualTo(contents(far));
        for (String target : List.of("/whole", "/parts")) {
            assertThat(tarn.head(target).headers())
                    .containsEntry("x-amz-server-side-encryption", "aws:kms")
                    .containsEntry("x-amz-object-lock-mode", "GOVERNANCE")
                    .containsKey("x-amz-version-id");
        }
        assertThat(tarn.get("?uploads").all("Key")).isEmpty();
    }

    @Test
    void aFullQuotaStopsItUntilThereIsRoom() {
        admin("set-quota", "'bucket':'@here','maxBytes':1000").expect(200);
        admin("set-compression", "'bucket':'@here','compression':true").expect(200);
        far.put("/k", "a".repeat(100_000));
        admin("add-import", ENDS).expect(200);
        Json stopped = run();
        assertThat(stopped.text("state")).isEqualTo("failing");
        assertThat(stopped.text("error")).contains("quota");
        admin("set-quota", "'bucket':'@here','maxBytes':1000000").expect(200);
        await(() -> status().text("state").equals("current"));
        assertThat(contents(tarn)).isEqualTo(contents(far));
        assertThat(tarn.store().namespace().keys().get(tarn.bucket(), "k").hasCompressed())
                .isTrue();
    }

    @Test
    void whatCannotBeTakenIsReported() throws Exception {
        admin("create-snapshot", "'snapshot':'@here--snap-v1'").expect(200);
        expectRefusal(admin("add-import", ENDS.replace("@here", "@here--snap-v1")), "read-only");
        expectRefusal(admin("add-import", ENDS.replace("@there", "absent")), "404 NoSuchBucket");
        far.request("PUT", "--snap-v1").send().expect(200);
        far.request("PUT", "/in/model")
                .header("x-amz-meta-tarn-inputs", far.bucket() + "--snap-v1")
                .send();
        far.put("/in/../up", "x");
        putWithCustomerKey(far, "in/customers");
        deny("s3:GetObjectTagging", "*");
        expectRefusal(admin("add-import", ENDS + ",'prefix':'in/'"), "lack s3:GetObjectTagging");
        allowAll();

        admin("add-import", ENDS + ",'prefix':'in/'").expect(200);
        assertThat(run().text("state")).isEqualTo("incomplete");
        assertThat(uncopied()).containsOnlyKeys("../up", "customers");
        assertThat(tarn.head("/model").headers())
                .containsKey("x-amz-meta-tarn-imported-inputs")
                .doesNotContainKey("x-amz-meta-tarn-inputs");
        List.of("/in/../up", "/in/customers")
                .forEach(target -> far.request("DELETE", target).send());
        pass();
    }

    @Test
    void damagedBytesAreNeverPublished() throws IOException {
        String etag = TestData.etag("good".getBytes(UTF_8));
        String listing =
                "<ListBucketResult><Contents><Key>k</Key><ETag>" + etag + "</ETag></Contents></ListBucketResult>";
        HttpServer damaging = HttpServer.create(TestGateway.ANY_PORT, 0, "/", exchange -> {
            try (exchange) {
                byte[] body = (exchange.getRequestURI().toString().endsWith("/k") ? "evil" : listing).getBytes(UTF_8);
                exchange.getResponseHeaders().add("ETag", etag);
                exchange.sendResponseHeaders(200, body.length);
                exchange.getResponseBody().write(body);
            }
        });
        damaging.start();
        try {
            admin(
                            "add-remote",
                            "'name':'bad','url':'http://127.0.0.1:"
                                    + damaging.getAddress().getPort() + "'," + KEYS)
                    .expect(200);
            admin("add-import", ENDS.replace("'far'", "'bad'")).expect(200);
            run();
            assertThat(uncopied()).containsEntry("k", "its bytes do not match its ETag");
            tarn.head("/k").expect(404);
        } finally {
            damaging.stop(0);
        }
    }
}
