package io.tarn.gateway.iam;

import static io.tarn.gateway.iam.Clients.allow;
import static io.tarn.gateway.iam.Clients.outcome;
import static io.tarn.gateway.iam.Clients.policy;
import static io.tarn.gateway.iam.Clients.trust;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.TestGateway;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.sts.model.AssumeRoleRequest;

class AssumeRoleTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private final Clients root = new Clients(tarn.endpoint(), TestGateway.SDK_ROOT);
    private final String anyone = trust(Clients.IAM + "root");

    @Test
    void aSessionHasTheRolesRightsAndNotTheUsers() {
        Clients user = root.newUser("ann", allow("s3:PutObject", "*"));
        String role = root.newRole("reader", trust(Clients.IAM + "user/ann"));
        Clients session = assume(user, role, _ -> {});
        assertThat(session.sts.getCallerIdentity().arn())
                .isEqualTo("arn:aws:sts::000000000000:assumed-role/reader/job");
        assertThat(session.lists(tarn.bucket())).isEqualTo("ok");
        assertThat(outcome(
                        () -> session.s3.putObject(r -> r.bucket(tarn.bucket()).key("k"), RequestBody.empty())))
                .isEqualTo("AccessDenied");
        assertThat(tries(root.newUser("bob", allow("sts:AssumeRole", "*")), role, _ -> {}))
                .isEqualTo("AccessDenied");
    }

    @Test
    void trustInTheAccountLeavesItToTheUsersPolicy() {
        String role = root.newRole("open", anyone);
        assertThat(tries(root.newUser("plain"), role, _ -> {})).isEqualTo("AccessDenied");
        assertThat(tries(root.newUser("allowed", allow("sts:AssumeRole", role)), role, _ -> {}))
                .isEqualTo("ok");
    }

    @Test
    void theExternalIdAndDurationAreChecked() {
        Clients user = root.newUser("vendor");
        String role = root.newRole(
                "guarded",
                policy("{'Effect':'Allow','Action':'sts:AssumeRole','Principal':{'AWS':'" + Clients.IAM
                        + "user/vendor'}," + "'Condition':{'StringEquals':{'sts:ExternalId':'right'}}}"));
        assertThat(tries(user, role, _ -> {})).isEqualTo("AccessDenied");
        assertThat(tries(user, role, r -> r.externalId("wrong"))).isEqualTo("AccessDenied");
        assertThat(tries(user, role, r -> r.externalId("right").durationSeconds(7200)))
                .isEqualTo("ValidationError");
        root.iam.updateRole(r -> r.roleName("guarded").maxSessionDuration(7200));
        assertThat(tries(user, role, r -> r.externalId("right").durationSeconds(7200)))
                .isEqualTo("ok");
        assertThat(tries(user, role, r -> r.externalId("right").tokenCode("123456")))
                .isEqualTo("NotImplemented");
    }

    @Test
    void sessionPoliciesOnlyNarrow() {
        String role = root.newRole("narrowed", anyone);
        String other = tarn.newBucket();
        String onlyThis = policy(allow("s3:*", "arn:aws:s3:::" + tarn.bucket()));
        Clients inline = assume(root, role, r -> r.policy(onlyThis));
        assertThat(inline.lists(tarn.bucket())).isEqualTo("ok");
        assertThat(inline.lists(other)).isEqualTo("AccessDenied");
        assertThat(outcome(() -> inline.s3.deleteBucket(r -> r.bucket(tarn.bucket()))))
                .isEqualTo("AccessDenied");

        String arn = root.iam
                .createPolicy(r -> r.policyName("limit").policyDocument(onlyThis))
                .policy()
                .arn();
        Clients managed = assume(root, role, r -> r.policyArns(each -> each.arn(arn)));
        assertThat(managed.lists(tarn.bucket())).isEqualTo("ok");
        assertThat(managed.lists(other)).isEqualTo("AccessDenied");
        root.iam.deletePolicy(r -> r.policyArn(arn));
        root.iam.createPolicy(r -> r.policyName("limit").policyDocument(onlyThis));
        assertThat(managed.lists(tarn.bucket())).isEqualTo("AccessDenied");
    }

    @Test
    void aSessionEndsWithItsRoleAndANamesakeDoesNotReviveIt() {
        Clients session = assume(root, root.newRole("brief", anyone), _ -> {});
        assertThat(session.lists(tarn.bucket())).isEqualTo("ok");
        root.iam.detachRolePolicy(r -> r.roleName("brief").policyArn(Clients.READ_ONLY));
        assertThat(session.lists(tarn.bucket())).isEqualTo("AccessDenied");
        root.iam.deleteRole(r -> r.roleName("brief"));
        root.newRole("brief", anyone);
        assertThat(session.lists(tarn.bucket())).isEqualTo("InvalidToken");
    }

    @Test
    void aUsersNamesakeIsNotTrustedByARoleOrABucket() {
        String arn = Clients.IAM + "user/twice";
        Clients first = root.newUser("twice");
        String role = root.newRole("trusting", trust(arn));
        root.s3.putBucketPolicy(r -> r.bucket(tarn.bucket())
                .policy(policy("{'Effect':'Allow','Action':'s3:ListBucket','Principal':{'AWS':'" + arn + "'},"
                        + "'Resource':'arn:aws:s3:::" + tarn.bucket() + "'}")));
        assertThat(first.lists(tarn.bucket())).isEqualTo("ok");
        root.iam.deleteAccessKey(r -> r.userName("twice").accessKeyId(first.accessKey()));
        root.iam.deleteUser(r -> r.userName("twice"));
        Clients second = root.newUser("twice");
        assertThat(second.lists(tarn.bucket())).isEqualTo("AccessDenied");
        assertThat(tries(second, role, _ -> {})).isEqualTo("AccessDenied");
        root.iam.updateAssumeRolePolicy(r -> r.roleName("trusting").policyDocument(trust(arn)));
        assertThat(tries(second, role, _ -> {})).isEqualTo("ok");
    }

    @Test
    void aTokenExpiresEvenOnceItIsCached() {
        AwsSessionCredentials keys = sessionKeys(root.newRole("timed", anyone));
        AtomicReference<Instant> now = new AtomicReference<>(Instant.now().plusSeconds(3500));
        Directory directory = new Directory(tarn.store(), now::get);
        assertThat(directory.find(keys.accessKeyId(), keys.sessionToken())).isNotNull();
        now.set(Instant.now().plusSeconds(3600));
        assertThatThrownBy(() -> directory.find(keys.accessKeyId(), keys.sessionToken()))
                .hasMessageStartingWith("ExpiredToken");
    }

    @Test
    void aTokenServesOnlyWholeAndWithItsOwnKey() {
        String role = root.newRole("sealed", anyone);
        AwsSessionCredentials keys = sessionKeys(role);
        String token = keys.sessionToken();
        Directory directory = new Directory(tarn.store(), InstantSource.system());
        assertThat(directory.find(keys.accessKeyId(), null)).isNull();
        List<String> wrong = new ArrayList<>(List.of(sessionKeys(role).sessionToken(), "not base64"));
        for (int i = 0; i < token.length() - 1; i++) {
            wrong.add(token.substring(0, i));
            wrong.add(token.substring(0, i) + (token.charAt(i) == 'A' ? 'B' : 'A') + token.substring(i + 1));
        }
        for (String each : wrong) {
            assertThatThrownBy(() -> directory.find(keys.accessKeyId(), each)).hasMessageStartingWith("InvalidToken");
        }
    }

    @Test
    void aSessionCanPresignAndItsTokenIsInNoError() {
        tarn.put("/k", "hello");
        AwsSessionCredentials keys = sessionKeys(root.newRole("linker", anyone));
        Credentials signer = new Credentials(keys.accessKeyId(), keys.secretAccessKey());
        String target = "/k?X-Amz-Security-Token=" + keys.sessionToken();
        assertThat(tarn.request("GET", target).as(signer).presigned(60).send().text())
                .isEqualTo("hello");
        RawReply refused = tarn.request("GET", target)
                .as(new Credentials(keys.accessKeyId(), "wrong"))
                .presigned(60)
                .send();
        assertThat(refused.expect(403, "SignatureDoesNotMatch").text()).doesNotContain(keys.sessionToken());
    }

    private AwsSessionCredentials sessionKeys(String role) {
        return (AwsSessionCredentials) assume(root, role, _ -> {}).keys.resolveCredentials();
    }

    private static String tries(Clients caller, String role, Consumer<AssumeRoleRequest.Builder> more) {
        return outcome(() -> assume(caller, role, more));
    }

    private static Clients assume(Clients caller, String role, Consumer<AssumeRoleRequest.Builder> more) {
        return caller.as(caller.sts
                .assumeRole(r -> more.accept(r.roleArn(role).roleSessionName("job")))
                .credentials());
    }
}
