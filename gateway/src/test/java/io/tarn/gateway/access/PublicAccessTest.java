package io.tarn.gateway.access;

import static io.tarn.gateway.testing.TestUsers.allow;
import static io.tarn.gateway.testing.TestUsers.deny;
import static io.tarn.gateway.testing.TestUsers.toAnyone;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.testing.TestGateway;
import io.tarn.gateway.testing.TestUsers;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PublicAccessTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private final Scene scene = new Scene(tarn);

    private static final String ACL = "x-amz-acl";

    private void block(String flag) {
        scene.root(
                        "PUT @?publicAccessBlock <PublicAccessBlockConfiguration><%s>true</%1$s></PublicAccessBlockConfiguration>"
                                .formatted(flag))
                .expect(200);
    }

    @ParameterizedTest
    @CsvSource({"private, 403, 403", "authenticated-read, 403, 200", "public-read, 200, 200"})
    void cannedAclsGiveWhatTheySay(String acl, int toNobody, int toUser) {
        Credentials user = scene.user();
        scene.root("PUT @/k", ACL, acl).expect(200);
        scene.root("PUT @?acl", ACL, acl).expect(200);
        for (String read : new String[] {"GET @/k", "GET @"}) {
            scene.send(null, read).expect(toNobody);
            scene.send(user, read).expect(toUser);
        }
        scene.send(user, "PUT @/k").expect(403);
        scene.send(user, "GET @/k?acl").expect(403);
    }

    @Test
    void anAclIsNeitherCopiedNorKeptByAnOverwrite() {
        scene.root("PUT @/k", ACL, "public-read").expect(200);
        scene.root("PUT @/copy", "x-amz-copy-source", "@/k").expect(200);
        tarn.put("/k", "new");
        scene.send(null, "GET @/copy").expect(403);
        scene.send(null, "GET @/k").expect(403);
    }

    @Test
    void aGrantToAUserSurvivesARoundTripAndYieldsToADeny() {
        Credentials user = scene.user();
        String id =
                new TestUsers(tarn).call("GetUser", scene.fill("UserName=@")).one("UserId");
        scene.root("PUT @/k", "x-amz-grant-read", "id=\"" + id + "\"").expect(200);
        tarn.put("/second", "content");
        scene.root("PUT @/second?acl " + tarn.get("/k?acl").text()).expect(200);
        scene.send(user, "GET @/second").expect(200);
        scene.send(null, "GET @/second").expect(403);
        scene.grant(deny("s3:GetObject", "@/second"));
        scene.send(user, "GET @/second").expect(403);
    }

    @ParameterizedTest
    @CsvSource({
        "x-amz-acl, public, InvalidArgument",
        "x-amz-grant-read, id=ghost, InvalidArgument",
        "x-amz-grant-read, uri=everyone, InvalidArgument",
        "x-amz-grant-read, tarn, InvalidArgument",
        "x-amz-grant-read, emailAddress=a, UnresolvableGrantByEmailAddress"
    })
    void aBadAclStoresNothing(String header, String value, String code) {
        scene.root("PUT @/k", header, value).expect(400, code);
        tarn.head("/k").expect(404);
    }

    @Test
    void enforcedOwnershipTurnsAclsOff() {
        scene.root("PUT @/k", ACL, "public-read").expect(200);
        scene.root("PUT @?ownershipControls <OwnershipControls><Rule><ObjectOwnership>BucketOwnerEnforced"
                        + "</ObjectOwnership></Rule></OwnershipControls>")
                .expect(200);
        scene.send(null, "GET @/k").expect(403);
        assertThat(tarn.get("/k?acl").all("Permission")).containsExactly("FULL_CONTROL");
        scene.root("PUT @/k", ACL, "public-read").expect(400, "AccessControlListNotSupported");
        scene.root("PUT @/k", ACL, "bucket-owner-full-control").expect(200);
    }

    @ParameterizedTest
    @CsvSource({
        "BlockPublicAcls, 403, 200, 204, 200",
        "IgnorePublicAcls, 200, 403, 204, 200",
        "BlockPublicPolicy, 200, 200, 403, 200",
        "RestrictPublicBuckets, 200, 200, 204, 403"
    })
    void eachFlagBlocksOneThingInABucketOrInTheStore(String flag, int putAcl, int byAcl, int putPolicy, int byPolicy) {
        String open = toAnyone(allow("s3:GetObject", "@/policy"));
        scene.root("PUT @/acl", ACL, "public-read").expect(200);
        tarn.put("/policy", "content");
        scene.putPolicy(open).expect(204);
        Runnable check = () -> {
            scene.root("PUT @/new", ACL, "public-read").expect(putAcl);
            scene.send(null, "GET @/acl").expect(byAcl);
            scene.putPolicy(open).expect(putPolicy);
            scene.send(null, "GET @/policy").expect(byPolicy);
        };
        block(flag);
        check.run();
        scene.root("DELETE @?publicAccessBlock").expect(204);
        scene.admin(TestGateway.ROOT, "put-public-access-block", "{'" + flag + "':true}")
                .expect(200);
        try {
            check.run();
            scene.root("PUT @-new", ACL, "public-read").expect(putAcl == 200 ? 200 : 400);
        } finally {
            scene.admin(TestGateway.ROOT, "put-public-access-block", "{}").expect(200);
        }
    }

    @Test
    void nobodyCannotDressUpAPublicObject() {
        scene.root("PUT @/k", ACL, "public-read").expect(200);
        scene.send(null, "GET @/k?response-content-type=text/html").expect(400, "InvalidRequest");
    }
}
