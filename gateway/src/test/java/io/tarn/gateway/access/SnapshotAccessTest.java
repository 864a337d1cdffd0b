package io.tarn.gateway.access;

import static io.tarn.gateway.testing.TestUsers.allow;
import static io.tarn.gateway.testing.TestUsers.deny;
import static io.tarn.gateway.testing.TestUsers.toAnyone;
import static io.tarn.gateway.testing.TestUsers.when;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.testing.TestGateway;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SnapshotAccessTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private final Scene scene = new Scene(tarn);

    private static final String CLONE = "{'source':'@--snap-v1','bucket':'@-clone'}";

    private void snapshot() {
        scene.root("PUT @--snap-v1").expect(200);
    }

    @Test
    void aSnapshotIsReadByItsBucketsPresentRights() {
        tarn.put("/k", "content");
        snapshot();
        Credentials user = scene.user(allow("s3:GetObject", "@/*"));
        scene.send(user, "GET @--snap-v1/k").expect(200);
        scene.putPolicy(toAnyone(deny("s3:GetObject", "@/k"))).expect(204);
        scene.send(user, "GET @--snap-v1/k").expect(403);
        scene.send(user, "POST @--snap-v1?batch [\"k\"]").expect(403);
    }

    @Test
    void aNameThatMatchesOnlyTheSnapshotGivesNothing() {
        tarn.put("/k", "content");
        snapshot();
        scene.send(scene.user(allow("s3:*", "@-*")), "GET @--snap-v1/k").expect(403);
    }

    @ParameterizedTest
    @CsvSource({"x-amz-acl, public-read, private", "x-amz-tagging, t=open, t=shut"})
    void bothTheFrozenAndTheLiveObjectMustAllow(String header, String open, String shut) {
        scene.putPolicy(when(toAnyone(allow("s3:GetObject", "@/*")), "StringEquals", "s3:ExistingObjectTag/t", "open"))
                .expect(204);
        scene.root("PUT @/kept", header, open).expect(200);
        scene.root("PUT @/closed", header, open).expect(200);
        scene.root("PUT @/deleted", header, open).expect(200);
        scene.root("PUT @/opened", header, shut).expect(200);
        snapshot();
        scene.root("PUT @/closed", header, shut).expect(200);
        scene.root("DELETE @/deleted").expect(204);
        scene.root("PUT @/opened", header, open).expect(200);
        scene.send(null, "GET @--snap-v1/kept").expect(200);
        scene.send(null, "GET @--snap-v1/closed").expect(403);
        scene.send(null, "GET @--snap-v1/deleted").expect(403);
        scene.send(null, "GET @--snap-v1/opened").expect(403);
    }

    @Test
    void allOfS3IsNoneOfTarnAndNobodyHasNoneEither() {
        snapshot();
        Credentials user = scene.user(allow("s3:*", "*"));
        scene.send(user, "PUT @--snap-v2").expect(403);
        scene.send(user, "DELETE @--snap-v1").expect(403);
        scene.admin(user, "clone", CLONE).expect(403);
        scene.putPolicy(toAnyone(allow("*", "@ @/*"))).expect(204);
        scene.send(null, "PUT @--snap-v2").expect(403);
        scene.send(null, "DELETE @--snap-v1").expect(403);
    }

    @Test
    void aLimitOnAnyPartRefusesACloneAndADiff() {
        snapshot();
        String all = allow("*", "*");
        Credentials user = scene.user();
        String rest = allow("tarn:* s3:CreateBucket s3:ListBucket", "*");
        String[][] limited = {
            {all, deny("s3:GetObject", "@/secret/*")},
            {all, deny("s3:GetObject", "*.key")},
            {all, when(deny("s3:GetObject", "*"), "StringEquals", "s3:ExistingObjectTag/t", "shut")},
            {all, when(deny("s3:ListBucket", "@"), "StringLike", "s3:prefix", "secret/*")},
            {rest, allow("s3:GetObject", "@/open/*")},
            {rest, when(allow("s3:GetObject", "*"), "Null", "s3:ExistingObjectTag/t", "true")}
        };
        for (String[] statements : limited) {
            scene.grant(statements);
            scene.admin(user, "clone", CLONE).expect(403);
            scene.admin(user, "diff", "{'from':'@--snap-v1','to':'@'}").expect(403);
        }
        scene.grant(limited[0]);
        scene.admin(user, "diff", "{'from':'@--snap-v1','to':'@','prefix':'open/'}")
                .expect(200);
        scene.grant(all, deny("s3:GetObject", "@-other/*"));
        scene.admin(user, "clone", CLONE).expect(200);
    }

    @Test
    void aCloneStartsPrivate() {
        scene.root("PUT @/k", "x-amz-acl", "public-read").expect(200);
        scene.root("PUT @?acl", "x-amz-acl", "public-read").expect(200);
        scene.putPolicy(toAnyone(allow("s3:*", "*"))).expect(204);
        snapshot();
        scene.admin(TestGateway.ROOT, "clone", CLONE).expect(200);
        scene.send(null, "GET @-clone/k").expect(403);
        scene.send(null, "GET @-clone").expect(403);
        assertThat(scene.root("GET @-clone/k?acl").all("URI")).isEmpty();
        scene.root("PUT @-clone/k?acl", "x-amz-acl", "public-read").expect(200);
        scene.send(null, "GET @-clone/k").expect(200);
    }

    @Test
    void strangersCannotTellWhichSnapshotsExist() {
        snapshot();
        Credentials user = scene.user(allow("s3:ListAllMyBuckets", "*"), allow("s3:*", "@-own @-own/*"));
        scene.send(user, "PUT @-own").expect(200);
        assertThat(scene.send(user, "GET ?prefix=@--snap-").all("Name")).isEmpty();
        assertThat(scene.root("GET ?prefix=@--snap-").all("Name")).hasSize(1);
        scene.root("PUT @?cors <CORSConfiguration><CORSRule><AllowedOrigin>*</AllowedOrigin>"
                        + "<AllowedMethod>GET</AllowedMethod></CORSRule></CORSConfiguration>")
                .expect(200);
        scene.grant(allow("s3:* tarn:CreateSnapshot", "@-own @-own/*"));
        String clone = "PUT @-own--snap-x <CreateBucketConfiguration><Tags><Tag><Key>tarn:clone-of</Key>"
                + "<Value>SOURCE</Value></Tag></Tags></CreateBucketConfiguration>";
        for (String name : new String[] {"@--snap-v1", "@--snap-v2"}) {
            scene.send(null, "OPTIONS " + name, "Origin", "a", "Access-Control-Request-Method", "GET")
                    .expect(200);
            scene.send(user, "POST " + name + "?batch []").expect(403);
            scene.send(user, "POST " + name + "?delete").expect(403);
            scene.send(user, clone.replace("SOURCE", name)).expect(400, "InvalidBucketName");
            scene.send(user, "HEAD " + name).expect(403);
            scene.send(user, "GET " + name + "/k").expect(403);
            scene.send(user, "PUT " + name + "/k").expect(403);
            scene.send(user, "PUT @-own/k", "x-amz-meta-tarn-inputs", name).expect(403);
        }
    }

    @Test
    void lineageAndErrorsNameOnlyWhatTheCallerMayRead() {
        snapshot();
        scene.root("PUT @-models").expect(200);
        scene.root("PUT @-models/hidden", "x-amz-meta-tarn-inputs", "@--snap-v1")
                .expect(200);
        scene.root("PUT @/seen", "x-amz-meta-tarn-inputs", "@--snap-v1").expect(200);
        Credentials user = scene.user(allow("*", "@ @/*"));
        assertThat(scene.admin(user, "lineage", "{'name':'@--snap-v1'}").text())
                .contains("seen", "\"uses\":1")
                .doesNotContain("hidden");
        assertThat(scene.send(user, "DELETE @--snap-v1").expect(409).text()).doesNotContain("hidden");
        assertThat(scene.admin(user, "delete-snapshot", "{'snapshot':'@--snap-v1'}")
                        .expect(409)
                        .text())
                .doesNotContain("hidden");
        assertThat(scene.root("DELETE @--snap-v1").text()).contains("hidden");
    }

    @Test
    void theCachesOverviewLeavesOutOthersDatasets() {
        tarn.put("/k", "content");
        scene.admin(TestGateway.ROOT, "warm-cache", "{'bucket':'@'}").expect(200);
        Credentials user = scene.user(allow("tarn:GetCacheStatus", "*"));
        assertThat(scene.admin(user, "cache-status", "{}").expect(200).text()).doesNotContain(tarn.bucket());
        assertThat(scene.admin(TestGateway.ROOT, "cache-status", "{}").text()).contains(tarn.bucket());
    }

    @Test
    void aScheduleIsNoWayToDeleteSnapshots() {
        Credentials user = scene.user(allow("tarn:*", "@"), deny("tarn:DeleteSnapshot", "@"));
        scene.admin(user, "set-schedule", "{'bucket':'@','everySeconds':60,'keep':1}")
                .expect(403);
    }
}
