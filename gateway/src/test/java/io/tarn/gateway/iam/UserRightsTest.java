package io.tarn.gateway.iam;

import static io.tarn.gateway.iam.Clients.allow;
import static io.tarn.gateway.iam.Clients.outcome;
import static io.tarn.gateway.iam.Clients.policy;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.tarn.gateway.GatewayConfig;
import io.tarn.gateway.testing.Mutations;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.TestGateway;
import io.tarn.metadata.Documents;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import software.amazon.awssdk.auth.credentials.AnonymousCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.services.iam.IamClient;
import software.amazon.awssdk.services.iam.model.StatusType;

/** What a user's keys can do, and when they stop. */
class UserRightsTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private final Clients root = new Clients(tarn.endpoint(), TestGateway.SDK_ROOT);
    private final IamClient iam = root.iam;

    @Test
    void everyChangeIsFeltByTheNextRequestOnAnotherGateway() throws Exception {
        Clients user =
                root.newUser("ann").at(tarn.startAnother(new GatewayConfig(TestGateway.ANY_PORT, TestGateway.ROOT)));
        String reading = policy(allow("s3:ListBucket", "*"));
        String arn = iam.createPolicy(r -> r.policyName("list").policyDocument(reading))
                .policy()
                .arn();
        iam.createGroup(r -> r.groupName("team"));
        iam.attachGroupPolicy(r -> r.groupName("team").policyArn(arn));
        Consumer<String> expect =
                outcome -> assertThat(user.lists(tarn.bucket())).isEqualTo(outcome);

        expect.accept("AccessDenied");
        iam.addUserToGroup(r -> r.groupName("team").userName("ann"));
        expect.accept("ok");
        iam.createPolicyVersion(r -> r.policyArn(arn)
                .policyDocument(policy(allow("s3:GetObject", "*")))
                .setAsDefault(true));
        expect.accept("AccessDenied");
        iam.setDefaultPolicyVersion(r -> r.policyArn(arn).versionId("v1"));
        expect.accept("ok");
        iam.detachGroupPolicy(r -> r.groupName("team").policyArn(arn));
        expect.accept("AccessDenied");
        iam.putGroupPolicy(r -> r.groupName("team").policyName("p").policyDocument(reading));
        expect.accept("ok");
        iam.updateAccessKey(r -> r.userName("ann").accessKeyId(user.accessKey()).status(StatusType.INACTIVE));
        expect.accept("InvalidAccessKeyId");
        assertThat(outcome(user.sts::getCallerIdentity)).isEqualTo("InvalidClientTokenId");
        iam.updateAccessKey(r -> r.userName("ann").accessKeyId(user.accessKey()).status(StatusType.ACTIVE));
        expect.accept("ok");
        iam.deleteAccessKey(r -> r.userName("ann").accessKeyId(user.accessKey()));
        expect.accept("InvalidAccessKeyId");
    }

    @Test
    void oneUsersSecretDoesNotSignForAnother() {
        Clients first = root.newUser("first");
        Clients second = root.newUser("second");
        assertThat(first.sts.getCallerIdentity().arn()).endsWith("/first");
        assertThat(second.sts.getCallerIdentity().arn()).endsWith("/second");
        Clients mixed = root.as(AwsBasicCredentials.create(
                first.accessKey(), second.keys.resolveCredentials().secretAccessKey()));
        assertThat(outcome(mixed.sts::getCallerIdentity)).isEqualTo("SignatureDoesNotMatch");
    }

    @Test
    void aUserMayBeLeftToRotateTheirOwnKeys() {
        Clients user = root.newUser("own", allow("iam:*AccessKey*", Clients.IAM + "user/${aws:username}"));
        String foreign = root.newUser("foreign").accessKey();
        assertThat(user.iam.createAccessKey().accessKey().userName()).isEqualTo("own");
        assertThat(outcome(() -> user.iam.createAccessKey(r -> r.userName("foreign"))))
                .isEqualTo("AccessDenied");
        assertThat(outcome(() -> user.iam.createAccessKey(r -> r.userName("absent"))))
                .isEqualTo("AccessDenied");
        assertThat(outcome(() -> user.iam.deleteAccessKey(r -> r.accessKeyId(foreign))))
                .isEqualTo("NoSuchEntity");
    }

    @Test
    void aRightIsCheckedOnTheStoredPathAndSpelling() {
        Clients admin = root.newUser(
                "delegate",
                allow("iam:*User", Clients.IAM + "user/team/*"),
                allow("iam:GetUser", Clients.IAM + "user/team/Boss").replace("Allow", "Deny"));
        admin.iam.createUser(r -> r.userName("Boss").path("/team/"));
        assertThat(outcome(() -> admin.iam.getUser(r -> r.userName("boss")))).isEqualTo("AccessDenied");
        assertThat(outcome(() -> admin.iam.createUser(r -> r.userName("outside"))))
                .isEqualTo("AccessDenied");
        assertThat(outcome(() -> admin.iam.updateUser(r -> r.userName("boss").newPath("/"))))
                .isEqualTo("AccessDenied");
        admin.iam.deleteUser(r -> r.userName("boss"));
    }

    @Test
    void attachingCanBeLimitedToOnePolicy() {
        Clients user = root.newUser(
                "attacher",
                "{'Effect':'Allow','Action':'iam:AttachUserPolicy','Resource':'*',"
                        + "'Condition':{'ArnEquals':{'iam:PolicyARN':'" + Clients.READ_ONLY + "'}}}");
        Function<String, String> attach = arn -> outcome(
                () -> user.iam.attachUserPolicy(r -> r.userName("attacher").policyArn(arn)));
        assertThat(attach.apply("arn:aws:iam::aws:policy/AdministratorAccess")).isEqualTo("AccessDenied");
        assertThat(attach.apply(Clients.READ_ONLY)).isEqualTo("ok");
    }

    @Test
    void anUnsignedCallIsRefused() {
        Clients nobody = new Clients(tarn.endpoint(), AnonymousCredentialsProvider.create());
        assertThat(outcome(nobody.iam::listUsers)).isEqualTo("MissingAuthenticationToken");
        assertThat(outcome(nobody.sts::getCallerIdentity)).isEqualTo("MissingAuthenticationToken");
    }

    @Test
    void aSecretIsNotStoredAsItIs() {
        AwsCredentials keys = root.newUser("kept").keys.resolveCredentials();
        assertThat(tarn.store().namespace().documents().get("iam-user", "kept").toString(ISO_8859_1))
                .contains(keys.accessKeyId())
                .doesNotContain(keys.secretAccessKey());
    }

    @Test
    void aRecordOfALaterFormatIsRefusedByName() {
        Documents documents = tarn.store().namespace().documents();
        ByteString later = ByteString.fromHex("0802120178");
        ByteString first = ByteString.fromHex("0801120178");
        documents.change(List.of(new Documents.Change("iam-role", "x", null, later)));
        assertThatThrownBy(() -> iam.getRole(r -> r.roleName("x"))).hasMessageContaining("format 2");
        documents.change(List.of(new Documents.Change("iam-role", "x", later, first)));
        assertThat(iam.getRole(r -> r.roleName("x")).role().roleName()).isEqualTo("x");
    }

    @Test
    void aDamagedFormIsTheClientsFault() {
        Random random = new Random(1);
        String form = "Action=TagUser&Version=2010-05-08&UserName=a&Tags.member.1.Key=k%C3%A9&Tags.member.1.Value=v";
        for (int i = 0; i < 500; i++) {
            String damaged = Mutations.mutate(form, random);
            RawReply reply = tarn.raw("POST", "/")
                    .as(null)
                    .header("content-type", "application/x-www-form-urlencoded")
                    .body(damaged)
                    .send();
            assertThat(reply.status()).as(damaged).isIn(400, 403, 501);
            assertThat(reply.text()).contains("<ErrorResponse");
        }
    }
}
