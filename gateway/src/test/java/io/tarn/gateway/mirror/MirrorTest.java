package io.tarn.gateway.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.admin.Json;
import io.tarn.gateway.testing.TestData;
import io.tarn.metadata.proto.Snapshot;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MirrorTest extends TwoStores {
    private void add(String more) {
        admin("add-mirror", ENDS + ",'everySeconds':3600" + more).expect(200);
        pass();
    }

    private void tag(String target, String value) {
        tarn.request("PUT", target + "?tagging")
                .body("<Tagging><TagSet><Tag><Key>t</Key><Value>" + value + "</Value></Tag></TagSet></Tagging>")
                .send();
    }

    private void delete(String target) {
        tarn.request("DELETE", target).send().expect(204);
    }

    private List<Snapshot> privateSnapshots() {
        return tarn.store().namespace().snapshots().listPrivate();
    }

    @Test
    void objectsArriveWithTheirHeadersAndTags() {
        putWithEverything(tarn, "/small", TestData.bytes(100));
        putWithEverything(tarn, "/large", TestData.bytes((32 << 20) + 1));
        for (String target : List.of("/a%20b%2Bc%25%3F", "/%F0%9F%98%80", "/dir/", "//slash", "/a/../b", "/a/./b")) {
            tarn.put(target, target.equals("/dir/") ? "" : target);
        }
        tarn.request("PUT", "/encrypted")
                .header("x-amz-server-side-encryption", "aws:kms")
                .header("x-amz-meta-city", "Z\u00fcrich")
                .body("plain")
                .send()
                .expect(200);
        // As an attempt that died would have left it.
        far.request("POST", "/copy/large?uploads").send().expect(200);
        add(",'prefix':'copy/'");
        assertThat(contents(far, far.bucket(), "copy/")).hasSize(9).isEqualTo(contents(tarn));
        assertThat(far.head("/copy/large").header("etag")).endsWith("-3\"");
        assertThat(far.get("?uploads").all("Key")).isEmpty();
    }

    @Test
    void aPassSendsOnlyWhatChanged() {
        List.of("/same", "/again", "/bytes", "/meta", "/tags", "/gone").forEach(key -> tarn.put(key, "12345"));
        add("");
        tarn.put("/again", "12345");
        tarn.put("/bytes", "123");
        tarn.request("PUT", "/meta").header("x-amz-meta-a", "b").body("12345").send();
        tag("/tags", "new");
        delete("/gone");
        assertThat(status().text("state")).isEqualTo("waiting");
        Json pass = pass();
        assertThat(List.of(pass.number("copied"), pass.number("copiedBytes"), pass.number("deleted")))
                .containsExactly(3L, 8L, 0L);
        assertThat(contents(far))
                .hasSize(6)
                .containsAllEntriesOf(contents(tarn))
                .containsKey("gone");
        assertThat(pass().number("copied")).isZero();
        assertThat(status().number("lagSeconds")).isZero();
    }

    @Test
    void itDeletesOnlyWhatWasDeletedHere() {
        far.put("/theirs", "x");
        tarn.put("/gone", "x");
        add(",'delete':true");
        delete("/gone");
        assertThat(pass().number("deleted")).isOne();
        assertThat(contents(far)).containsOnlyKeys("theirs");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void theTargetFollowsRandomChanges(int seed) {
        Random random = new Random(seed);
        if (seed % 2 == 0) {
            tarn.store().namespace().buckets().setVersioning(tarn.bucket(), true);
        }
        add(",'delete':true");
        for (int round = 0; round < 6; round++) {
            for (int i = 0; i < 15; i++) {
                String target = "/" + random.nextInt(2) + "/" + random.nextInt(5);
                switch (random.nextInt(5)) {
                    case 0 -> delete(target);
                    case 1 -> tag(target, "v" + random.nextInt(2));
                    case 2 -> tarn.request("DELETE", target + "?tagging").send();
                    default -> tarn.put(target, "v" + random.nextInt(2));
                }
            }
            admin("create-snapshot", "'snapshot':'@here--snap-" + round + "'").expect(200);
            if (round == 2 || round == 4) {
                String prefix = round == 2 ? ",'prefix':'1/'" : "";
                admin("restore", "'bucket':'@here','snapshot':'@here--snap-0'" + prefix)
                        .expect(200);
            }
            pass();
            assertThat(contents(far)).as("round " + round).isEqualTo(contents(tarn));
        }
    }

    @Test
    void passesComeByThemselvesUnlessPaused() {
        admin("add-mirror", ENDS + ",'everySeconds':1").expect(200);
        pass();
        admin("pause-mirror", "'name':'m'").expect(200);
        tarn.put("/k", "v");
        await(() -> status().number("lagSeconds") >= 1);
        far.head("/k").expect(404);
        expectRefusal(admin("run-mirror", "'name':'m'"), "is paused");
        admin("resume-mirror", "'name':'m'").expect(200);
        await(() -> status().text("state").equals("current"));
        far.head("/k").expect(200);
    }

    @Test
    void aSnapshotIsCopiedAsItWas() {
        tarn.put("/k", "old");
        admin("create-snapshot", "'snapshot':'@here--snap-v1'").expect(200);
        tarn.put("/k", "new");
        String ends = ENDS.replace("@here", "@here--snap-v1");
        expectRefusal(admin("add-mirror", ends + ",'delete':true"), "never changes");
        admin("add-mirror", ends).expect(200);
        pass();
        assertThat(pass().number("copied")).isZero();
        assertThat(far.get("/k").text()).isEqualTo("old");
    }

    @Test
    void keysThatCannotBeCopiedAreReportedAndTriedAgain() throws Exception {
        tarn.put("/refused", "old");
        add("");
        deny("s3:PutObject", "refused");
        putWithCustomerKey(tarn, "customers");
        tarn.put("/refused", "new");
        tarn.put("/zlast", "x");
        assertThat(run().text("state")).isEqualTo("incomplete");
        assertThat(uncopied()).containsOnlyKeys("customers", "refused");
        assertThat(uncopied().get("customers")).contains("SSE-C");
        assertThat(uncopied().get("refused")).contains("403 AccessDenied");
        far.head("/zlast").expect(200);

        // New tags must not pass for the bytes that never arrived.
        tag("/refused", "new");
        assertThat(run().number("uncopied")).isEqualTo(2);
        allowAll();
        delete("/customers");
        pass();
        assertThat(uncopied()).isEmpty();
        assertThat(contents(far)).isEqualTo(contents(tarn));
    }

    @Test
    void anInterruptedPassEndsAtItsOwnMoment() {
        add(",'delete':true");
        deny("s3:PutObject", "*");
        tarn.put("/a", "first");
        Map<String, String> moment = contents(tarn);
        Json failed = run();
        assertThat(failed.text("state")).isEqualTo("failing");
        assertThat(failed.text("error")).contains("403 AccessDenied");
        assertThat(failed.number("uncopied")).isZero();
        tarn.put("/a", "second");
        tarn.put("/b", "second");
        allowAll();
        await(() -> status().text("state").equals("waiting"));
        assertThat(contents(far)).isEqualTo(moment);
        assertThat(status().text("error")).contains("403 AccessDenied");
        pass();
        assertThat(contents(far)).isEqualTo(contents(tarn));
    }

    @Test
    void itsSnapshotsAreHiddenAndGoWithIt() {
        admin("create-snapshot", "'snapshot':'@here--snap-input'").expect(200);
        tarn.request("PUT", "/model")
                .header("x-amz-meta-tarn-inputs", tarn.bucket() + "--snap-input")
                .send()
                .expect(200);
        admin("add-mirror", ENDS + ",'everySeconds':3600").expect(200);
        // The remote has no such snapshot.
        assertThat(run().number("uncopied")).isOne();
        await(() -> privateSnapshots().size() == 1);
        delete("/model");
        tarn.request("DELETE", "--snap-input").send().expect(204);
        assertThat(admin("list-snapshots", "'bucket':'@here'").text()
                        + tarn.raw("GET", "/?prefix=" + tarn.bucket() + "--snap-")
                                .send()
                                .all("Name")
                        + status())
                .doesNotContain("--snap-");
        admin("create-snapshot", "'snapshot':'@here--snap-_mine'").expect(400);
        admin("remove-mirror", "'name':'m'").expect(200);
        await(() -> privateSnapshots().isEmpty()
                && tarn.store()
                        .namespace()
                        .documents()
                        .list("uncopied key", "", "", 1)
                        .isEmpty());
    }

    @Test
    void itNeverTurnsToANewBucketOfTheSameName() {
        tarn.put("/old", "x");
        add(",'delete':true");
        delete("/old");
        delete("");
        tarn.request("PUT", "").send().expect(200);
        tarn.put("/someone-elses", "x");
        await(() ->
                status().text("state").equals("failing") && privateSnapshots().isEmpty());
        assertThat(status().text("error")).contains("was deleted");
        admin("run-mirror", "'name':'m'").expect(404);
        assertThat(contents(far)).containsOnlyKeys("old");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "'name':'n','remote':'far','remoteBucket':'absent' | 404 NoSuchBucket",
                "'name':'n','remote':'self','remoteBucket':'@here' | this very store",
                "'name':'n','remote':'far','remoteBucket':'@there' | writes there already",
                "'name':'n','remote':'twin','remoteBucket':'@there','prefix':'a/b/' | writes there already",
                "'name':'m','remote':'far','remoteBucket':'@there','prefix':'b/' | already a mirror named m",
                "'name':'n','remote':'far','remoteBucket':'@there','prefix':'b' | is a folder",
                "'name':'n','remote':'far','remoteBucket':'@there','prefix':'../' | is a folder",
                "'name':'n','remote':'far','remoteBucket':'a/b' | no valid name",
                "'name':'n','remote':'far','remoteBucket':'@there','everySeconds':0 | above zero"
            })
    void aTargetThatCannotWorkIsRefused(String fields, String reason) {
        admin("add-remote", "'name':'self','url':'" + tarn.endpoint() + "'," + KEYS)
                .expect(200);
        admin("add-remote", "'name':'twin','url':'" + far.endpoint() + "/'," + KEYS)
                .expect(200);
        add(",'prefix':'a/'");
        expectRefusal(admin("add-mirror", "'bucket':'@here'," + fields), reason);
        assertThat(tarn.store().mirrors().list()).hasSize(1);
        assertThat(tarn.get("?uploads").all("Key")).isEmpty();
    }
}
