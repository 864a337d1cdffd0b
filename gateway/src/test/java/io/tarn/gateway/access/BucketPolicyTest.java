package io.tarn.gateway.access;

import static io.tarn.gateway.testing.TestUsers.allow;
import static io.tarn.gateway.testing.TestUsers.deny;
import static io.tarn.gateway.testing.TestUsers.toAnyone;
import static io.tarn.gateway.testing.TestUsers.when;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.testing.Forms;
import io.tarn.gateway.testing.TestGateway;
import io.tarn.gateway.testing.TestUsers;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BucketPolicyTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private final Scene scene = new Scene(tarn);

    @Test
    void aDenyBindsRootButCannotLockItOut() {
        tarn.put("/k", "content");
        scene.putPolicy(toAnyone(deny("*", "@ @/*"))).expect(204);
        tarn.get("/k").expect(403, "AccessDenied");
        scene.root("DELETE @?policy").expect(204);
        tarn.get("/k").expect(200);
    }

    @Test
    void aBadPolicyIsRefusedAndTheOldOneStays() {
        scene.putPolicy(toAnyone(deny("s3:PutObject", "@/*"))).expect(204);
        String before = tarn.get("?policy").text();
        String read = allow("s3:GetObject", "@/*");
        expectMalformed(when(toAnyone(read), "StringEquals", "aws:SourceVpce", "a"), "aws:SourceVpce");
        expectMalformed(toAnyone(allow("s3:GetObject", "elsewhere/*")), "elsewhere");
        expectMalformed(read + ",'Principal':{'AWS':'arn:aws:iam::000000000000:user/ghost'}", "ghost");
        assertThat(tarn.get("?policy").text()).isEqualTo(before);
    }

    private void expectMalformed(String statement, String named) {
        assertThat(scene.putPolicy(statement).expect(400, "MalformedPolicy").text())
                .contains(named);
    }

    @Test
    void aUserMadeAgainInheritsNothing() {
        tarn.put("/k", "content");
        Credentials first = scene.user();
        scene.putPolicy(allow("s3:GetObject", "@/*") + ",'Principal':{'AWS':'arn:aws:iam::000000000000:user/@'}")
                .expect(204);
        scene.send(first, "GET @/k").expect(200);
        scene.admin(TestGateway.ROOT, "remove-user", "{'name':'@'}").expect(200);
        scene.send(scene.user(), "GET @/k").expect(403);
    }

    @Test
    void aMissingKeyIsNewsOnlyToWhoMayListIt() {
        Credentials user = scene.user(
                allow("s3:GetObject s3:PutObject", "@/*"),
                when(allow("s3:ListBucket", "@"), "StringLike", "s3:prefix", "open/*"));
        scene.send(user, "GET @/open/k").expect(404, "NoSuchKey");
        scene.send(user, "GET @/shut/k").expect(403);
        scene.send(user, "PUT @/copy", "x-amz-copy-source", "@/shut/k").expect(403);
        scene.send(user, "POST @?batch [\"open/k\"]").expect(404);
        scene.send(user, "POST @?batch [\"shut/k\"]").expect(403);
        scene.send(user, "GET @?prefix=open/").expect(200);
        scene.send(user, "GET @").expect(403);
    }

    @Test
    void aConditionOnTagsHoldsForTheObjectThatIsServed() {
        Credentials user =
                scene.user(when(allow("s3:GetObject", "@/*"), "StringEquals", "s3:ExistingObjectTag/t", "open"));
        CompletableFuture<Void> writer = CompletableFuture.runAsync(() -> IntStream.rangeClosed(1, 100)
                .mapToObj(i -> i % 2 == 0 ? "open" : "shut")
                .forEach(tag -> scene.root("PUT @/k " + tag, "x-amz-tagging", "t=" + tag)
                        .expect(200)));
        while (!writer.isDone()) {
            assertThat(scene.send(user, "GET @/k").text()).doesNotContain("shut");
            assertThat(scene.send(user, "POST @?batch [\"k\"]").text()).doesNotContain("shut");
        }
        writer.join();
        assertThat(scene.send(user, "GET @/k").text()).isEqualTo("open");
        assertThat(scene.send(user, "POST @?batch [\"k\"]").text()).contains("open");
    }

    @Test
    void aHeaderThatIsIgnoredSatisfiesNoCondition() {
        tarn.put("/k", "content");
        Credentials user = scene.user(
                allow("s3:GetObject", "@/*"),
                when(allow("s3:PutObject s3:PutObjectTagging", "@/*"), "StringEquals", "s3:RequestObjectTag/t", "a"));
        String tagging = "PUT @/k?tagging <Tagging><TagSet><Tag><Key>t</Key><Value>%s</Value></Tag></TagSet></Tagging>";
        scene.send(user, "PUT @/new", "x-amz-tagging", "t=a").expect(200);
        scene.send(user, "PUT @/new", "x-amz-tagging", "t=a", "x-amz-copy-source", "@/k")
                .expect(403);
        scene.send(user, tagging.formatted("b"), "x-amz-tagging", "t=a").expect(403);
        scene.send(user, tagging.formatted("a")).expect(200);
    }

    @Test
    void aCopySourceIsJudgedAsItIsDecoded() {
        tarn.put("/secret", "content");
        scene.putPolicy(when(toAnyone(deny("s3:PutObject", "@/*")), "StringLike", "s3:x-amz-copy-source", "@/secret*"))
                .expect(204);
        scene.root("PUT @/copy", "x-amz-copy-source", "/@/%73ecret").expect(403);
    }

    @Test
    void anUploadsHeadersAreJudgedWhenItBegins() {
        String header = "x-amz-server-side-encryption";
        scene.putPolicy(when(toAnyone(deny("s3:PutObject", "@/*")), "Null", "s3:" + header, "true"))
                .expect(204);
        scene.root("POST @/k?uploads").expect(403);
        String id = scene.root("POST @/k?uploads", header, "AES256").one("UploadId");
        scene.root("PUT @/k?partNumber=1&uploadId=" + id + " content").expect(200);
    }

    @ParameterizedTest
    @CsvSource({
        "IpAddress, aws:SourceIp, 127.0.0.0/8",
        "Bool, aws:SecureTransport, false",
        "DateGreaterThan, aws:CurrentTime, 2020-01-01",
        "StringEquals, aws:username, @",
        "StringEquals, aws:PrincipalType, User",
        "ArnEquals, aws:PrincipalArn, arn:aws:iam::000000000000:user/@",
        "StringEquals, s3:authType, REST-HEADER",
        "StringEquals, s3:signatureversion, AWS4-HMAC-SHA256",
        "NumericLessThanEquals, s3:max-keys, 5",
        "Null, s3:TlsVersion, true"
    })
    void aRequestHasItsKeys(String operator, String key, String value) {
        Credentials user = scene.user(when(allow("s3:ListBucket", "@"), operator, key, value));
        scene.send(user, "GET @?max-keys=5").expect(200);
    }

    @Test
    void tlsIsSeen() throws Exception {
        String read = toAnyone(deny("s3:ListBucket", "@"));
        scene.putPolicy(
                        when(read, "Bool", "aws:SecureTransport", "false"),
                        when(read, "NumericLessThanIfExists", "s3:TlsVersion", "1.2"))
                .expect(204);
        tarn.get("").expect(403);
        assertThat(tarn.secureS3()
                        .listObjects(list -> list.bucket(tarn.bucket()))
                        .contents())
                .isEmpty();
    }

    @Test
    void theExpectedOwnerIsTheAccount() {
        scene.root("GET @", "x-amz-expected-bucket-owner", "000000000000").expect(200);
        scene.root("GET @", "x-amz-expected-bucket-owner", "111122223333").expect(403);
    }

    @Test
    void aListingsKeysOpenNothingElse() {
        tarn.put("/k", "content");
        Credentials user = scene.user(when(allow("s3:*", "@ @/*"), "StringEquals", "s3:prefix", "mine/"));
        scene.send(user, "GET @?prefix=mine/").expect(200);
        for (String request : new String[] {"GET @/k?", "DELETE @/k?", "DELETE @?policy&"}) {
            scene.send(user, request + "prefix=mine/").expect(403);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "s3:x-amz-acl, x-amz-acl, private",
        "s3:x-amz-server-side-encryption, x-amz-server-side-encryption, AES256",
        "s3:if-none-match, if-none-match, *"
    })
    void anUploadsKeysOpenNothingElse(String key, String header, String value) {
        tarn.put("/k", "content");
        Credentials user = scene.user(when(allow("s3:*", "@ @/*"), "StringEquals", key, value));
        scene.send(user, "PUT @/new", header, value).expect(200);
        for (String request : new String[] {"GET @/k", "DELETE @/k", "DELETE @?policy"}) {
            scene.send(user, request, header, value).expect(403);
        }
        scene.send(user, "PUT @/copy", header, value, "x-amz-copy-source", "@/k")
                .expect(403);
        String id = scene.root("POST @/copy?uploads").one("UploadId");
        scene.send(user, "PUT @/copy?partNumber=1&uploadId=" + id, "x-amz-copy-source", "@/k")
                .expect(403);
    }

    @Test
    void theTagsThatACopyCarriesAreJudged() {
        scene.root("PUT @/open", "x-amz-tagging", "t=open").expect(200);
        scene.root("PUT @/shut", "x-amz-tagging", "t=shut").expect(200);
        scene.putPolicy(when(toAnyone(deny("s3:PutObject", "@/*")), "StringEquals", "s3:RequestObjectTag/t", "open"))
                .expect(204);
        scene.root("PUT @/copy", "x-amz-copy-source", "@/open").expect(403);
        scene.root("PUT @/copy", "x-amz-copy-source", "@/shut").expect(200);
    }

    @Test
    void noSpellingOfANamedKeySlipsPastADeny() {
        String header = "x-amz-server-side-encryption-aws-kms-key-id";
        scene.putPolicy(when(toAnyone(deny("s3:PutObject", "@/*")), "StringEquals", "s3:" + header, "hr"))
                .expect(204);
        for (String id : new String[] {"hr", "alias/hr", "arn:aws:kms:us-east-1:000000000000:key/hr"}) {
            scene.root("PUT @/k", "x-amz-server-side-encryption", "aws:kms", header, id)
                    .expect(403);
        }
    }

    @Test
    void aDenyFollowsAUserWhoIsRenamed() {
        tarn.put("/k", "content");
        Credentials user = scene.user(allow("s3:GetObject", "@/*"));
        scene.putPolicy(deny("s3:GetObject", "@/*") + ",'Principal':{'AWS':'arn:aws:iam::000000000000:user/@'}")
                .expect(204);
        new TestUsers(tarn).call("UpdateUser", scene.fill("UserName=@&NewUserName=@-renamed"));
        scene.send(user, "GET @/k").expect(403);
        scene.send(scene.user(allow("s3:GetObject", "@/*")), "GET @/k").expect(403);
    }

    @Test
    void testingAnETagTakesTheRightToRead() {
        tarn.put("/k", "content");
        Credentials user = scene.user(allow("s3:DeleteObject", "@/*"));
        scene.send(user, "DELETE @/k", "if-match", "guess").expect(403);
        assertThat(tarn.request("POST", "?delete")
                        .as(user)
                        .hashedBody("<Delete><Object><Key>k</Key><ETag>guess</ETag></Object></Delete>")
                        .send()
                        .one("Code"))
                .isEqualTo("AccessDenied");
    }

    @Test
    void aLockIsShownByTheRightToTheVersionThatIsRead() {
        scene.root("PUT @-locked", "x-amz-bucket-object-lock-enabled", "true").expect(200);
        String hold = "x-amz-object-lock-legal-hold";
        String old = scene.root("PUT @-locked/k", hold, "ON").header("x-amz-version-id");
        scene.root("PUT @-locked/k", hold, "ON", "x-amz-tagging", "t=open").expect(200);
        Credentials user = scene.user(
                allow("s3:GetObject s3:GetObjectVersion", "*"),
                when(allow("s3:GetObjectLegalHold", "*"), "StringEquals", "s3:ExistingObjectTag/t", "open"));
        assertThat(scene.send(user, "HEAD @-locked/k").headers()).containsKey(hold);
        assertThat(scene.send(user, "HEAD @-locked/k?versionId=" + old)
                        .expect(200)
                        .headers())
                .doesNotContainKey(hold);
    }

    @Test
    void aFormHasItsPagesReferer() {
        scene.putPolicy(when(toAnyone(allow("s3:PutObject", "@/*")), "StringEquals", "aws:Referer", "ours"))
                .expect(204);
        String post = "POST @ " + Forms.body(Map.of("key", "k"), "a.txt", "content");
        scene.send(null, post, "Content-Type", Forms.CONTENT_TYPE, "Referer", "theirs")
                .expect(403);
        scene.send(null, post, "Content-Type", Forms.CONTENT_TYPE, "Referer", "ours")
                .expect(204);
    }
}
