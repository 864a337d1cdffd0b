package io.tarn.gateway.iam;

import static io.tarn.gateway.iam.Clients.allow;
import static io.tarn.gateway.iam.Clients.outcome;
import static io.tarn.gateway.iam.Clients.policy;
import static io.tarn.gateway.iam.Clients.trust;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.GatewayConfig;
import io.tarn.gateway.testing.TestGateway;
import java.net.URLDecoder;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.services.iam.IamClient;
import software.amazon.awssdk.services.iam.model.AttachedPolicy;
import software.amazon.awssdk.services.iam.model.Tag;
import software.amazon.awssdk.services.iam.model.User;

/** The IAM API's records, through the AWS SDK. */
class IamTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private final Clients root = new Clients(tarn.endpoint(), TestGateway.SDK_ROOT);
    private final IamClient iam = root.iam;
    private final String document = policy(allow("s3:GetObject", "arn:aws:s3:::b/a b+é%20/*"));

    @Test
    void usersAreFoundAndPagedWithoutRegardToCase() {
        for (String name : List.of("page-c", "Page-b", "page+a", "page-d")) {
            iam.createUser(r -> r.userName(name).path(name.endsWith("d") ? "/other/" : "/paged/deep/"));
        }
        var pages = iam.listUsersPaginator(r -> r.pathPrefix("/paged/").maxItems(1));
        assertThat(pages.users()).extracting(User::userName).containsExactly("page+a", "Page-b", "page-c");
        assertThat(pages).hasSize(3);
        assertThat(iam.getUser(r -> r.userName("PAGE-B")).user().arn())
                .isEqualTo(Clients.IAM + "user/paged/deep/Page-b");
        assertThat(outcome(() -> iam.createUser(r -> r.userName("page-b")))).isEqualTo("EntityAlreadyExists");
        assertThat(outcome(() -> iam.getUser(r -> r.userName("page-z")))).isEqualTo("NoSuchEntity");
        assertThat(iam.getUser().user().arn()).isEqualTo(Clients.IAM + "root");
    }

    @Test
    void nothingInUseIsDeleted() {
        String key = root.newUser("busy", allow("s3:GetObject", "*")).accessKey();
        String arn = newPolicy("busy");
        iam.createGroup(r -> r.groupName("busy"));
        iam.addUserToGroup(r -> r.groupName("busy").userName("busy"));
        iam.attachUserPolicy(r -> r.userName("busy").policyArn(arn));
        assertThat(outcome(() -> iam.deleteGroup(r -> r.groupName("busy")))).isEqualTo("DeleteConflict");
        assertThat(outcome(() -> iam.deletePolicy(r -> r.policyArn(arn)))).isEqualTo("DeleteConflict");
        for (Runnable step : List.<Runnable>of(
                () -> iam.deleteUserPolicy(r -> r.userName("busy").policyName("OWN")),
                () -> iam.detachUserPolicy(r -> r.userName("busy").policyArn(arn)),
                () -> iam.deleteAccessKey(r -> r.userName("busy").accessKeyId(key)),
                () -> iam.removeUserFromGroup(r -> r.userName("busy").groupName("busy")))) {
            assertThat(outcome(() -> iam.deleteUser(r -> r.userName("busy")))).isEqualTo("DeleteConflict");
            step.run();
        }
        iam.deleteUser(r -> r.userName("busy"));
        iam.deleteGroup(r -> r.groupName("busy"));
        iam.deletePolicy(r -> r.policyArn(arn));
        assertThat(outcome(() -> iam.getPolicy(r -> r.policyArn(arn)))).isEqualTo("NoSuchEntity");
    }

    @Test
    void aPolicyKeepsFiveVersionsAndNeverReusesANumber() {
        String arn = newPolicy("versioned");
        Runnable add = () -> iam.createPolicyVersion(
                r -> r.policyArn(arn).policyDocument(document).setAsDefault(true));
        IntStream.range(0, 4).forEach(_ -> add.run());
        assertThat(outcome(add)).isEqualTo("LimitExceeded");
        assertThat(outcome(() -> iam.deletePolicyVersion(r -> r.policyArn(arn).versionId("v5"))))
                .isEqualTo("DeleteConflict");
        iam.setDefaultPolicyVersion(r -> r.policyArn(arn).versionId("v2"));
        iam.deletePolicyVersion(r -> r.policyArn(arn).versionId("v5"));
        add.run();
        assertThat(iam.listPolicyVersionsPaginator(r -> r.policyArn(arn).maxItems(2))
                        .versions())
                .extracting(version -> version.versionId() + (version.isDefaultVersion() ? "*" : ""))
                .containsExactly("v6*", "v4", "v3", "v2", "v1");
        String sent = iam.getPolicyVersion(r -> r.policyArn(arn).versionId("v1"))
                .policyVersion()
                .document();
        assertThat(URLDecoder.decode(sent, UTF_8)).isEqualTo(document);
    }

    @Test
    void aPolicyKnowsWhoHasIt() {
        String arn = newPolicy("shared");
        root.newUser("holder");
        root.newRole("holder", trust(Clients.IAM + "root"));
        iam.createGroup(r -> r.groupName("holder"));
        iam.attachUserPolicy(r -> r.userName("holder").policyArn(arn));
        iam.attachUserPolicy(r -> r.userName("holder").policyArn(arn));
        iam.attachGroupPolicy(r -> r.groupName("holder").policyArn(arn));
        iam.attachRolePolicy(r -> r.roleName("holder").policyArn(arn));
        assertThat(iam.getPolicy(r -> r.policyArn(arn)).policy().attachmentCount())
                .isEqualTo(3);
        assertThat(iam.listEntitiesForPolicyPaginator(r -> r.policyArn(arn).maxItems(2)))
                .extracting(page -> List.of(
                        page.policyUsers().size(),
                        page.policyGroups().size(),
                        page.policyRoles().size()))
                .containsExactly(List.of(1, 1, 0), List.of(0, 0, 1));
        assertThat(iam.listAttachedRolePolicies(r -> r.roleName("holder")).attachedPolicies())
                .extracting(AttachedPolicy::policyArn)
                .containsExactly(Clients.READ_ONLY, arn);
        assertThat(iam.listPolicies(r -> r.scope("AWS").onlyAttached(true)).policies())
                .extracting(policy -> policy.arn())
                .containsExactly(Clients.READ_ONLY);
        assertThat(outcome(() -> iam.deletePolicy(r -> r.policyArn(Clients.READ_ONLY))))
                .isEqualTo("AccessDenied");
    }

    @Test
    void aTagIsReplacedAndRemovedInAnyCase() {
        iam.createUser(r -> r.userName("tagged").tags(tag("Team", "a"), tag("équipe", "")));
        iam.tagUser(r -> r.userName("tagged").tags(tag("team", "b c"), tag("gone", "x")));
        iam.untagUser(r -> r.userName("tagged").tagKeys("GONE"));
        assertThat(iam.getUser(r -> r.userName("tagged")).user().tags())
                .containsExactly(tag("team", "b c"), tag("équipe", ""));
        assertThat(iam.listUserTagsPaginator(r -> r.userName("tagged").maxItems(1))
                        .tags())
                .hasSize(2);
        assertThat(outcome(() -> iam.tagUser(r -> r.userName("tagged").tags(tag("a", "1"), tag("A", "2")))))
                .isEqualTo("InvalidInput");
    }

    @Test
    void aRenamedUserOrGroupKeepsWhatItHad() {
        Clients user = root.newUser("old");
        iam.createGroup(r -> r.groupName("old"));
        iam.attachGroupPolicy(r -> r.groupName("old").policyArn(Clients.READ_ONLY));
        iam.addUserToGroup(r -> r.groupName("old").userName("old"));
        iam.updateUser(r -> r.userName("old").newUserName("new").newPath("/moved/"));
        iam.updateGroup(r -> r.groupName("old").newGroupName("new"));
        iam.createGroup(r -> r.groupName("old"));
        assertThat(user.sts.getCallerIdentity().arn()).isEqualTo(Clients.IAM + "user/moved/new");
        assertThat(user.lists(tarn.bucket())).isEqualTo("ok");
        assertThat(iam.getGroup(r -> r.groupName("new")).users())
                .extracting(User::userName)
                .containsExactly("new");
        assertThat(iam.getGroup(r -> r.groupName("old")).users()).isEmpty();
    }

    @Test
    void racingGatewaysGiveAUserOnlyTwoKeys() throws Exception {
        Clients other = root.at(tarn.startAnother(new GatewayConfig(TestGateway.ANY_PORT, TestGateway.ROOT)));
        iam.createUser(r -> r.userName("raced"));
        List<Callable<String>> calls = IntStream.range(0, 12)
                .<Callable<String>>mapToObj(i ->
                        () -> outcome(() -> (i % 2 == 0 ? root : other).iam.createAccessKey(r -> r.userName("raced"))))
                .toList();
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            List<String> outcomes =
                    threads.invokeAll(calls).stream().map(Future::resultNow).toList();
            assertThat(outcomes)
                    .containsOnly("ok", "LimitExceeded")
                    .filteredOn("ok"::equals)
                    .hasSize(2);
        }
        assertThat(iam.listAccessKeys(r -> r.userName("raced")).accessKeyMetadata())
                .hasSize(2);
    }

    @Test
    void whatTarnLacksIsRefusedAndMakesNothing() {
        assertThat(outcome(() -> iam.createInstanceProfile(r -> r.instanceProfileName("p"))))
                .isEqualTo("NotImplemented");
        assertThat(outcome(() -> iam.createUser(r -> r.userName("bounded").permissionsBoundary(Clients.READ_ONLY))))
                .isEqualTo("NotImplemented");
        assertThat(outcome(() -> iam.getUser(r -> r.userName("bounded")))).isEqualTo("NoSuchEntity");
    }

    @Test
    void terraformFindsNothingElseToDelete() {
        iam.createUser(r -> r.userName("bare"));
        root.iam.createRole(r -> r.roleName("bare").assumeRolePolicyDocument(trust(Clients.IAM + "root")));
        assertThat(List.<List<?>>of(
                        iam.listVirtualMFADevices(r -> r.assignmentStatus("Assigned"))
                                .virtualMFADevices(),
                        iam.listMFADevices(r -> r.userName("bare")).mfaDevices(),
                        iam.listSSHPublicKeys(r -> r.userName("bare")).sshPublicKeys(),
                        iam.listSigningCertificates(r -> r.userName("bare")).certificates(),
                        iam.listServiceSpecificCredentials(r -> r.userName("bare"))
                                .serviceSpecificCredentials(),
                        iam.listInstanceProfilesForRole(r -> r.roleName("bare")).instanceProfiles()))
                .allMatch(List::isEmpty);
        assertThat(outcome(() -> iam.deleteLoginProfile(r -> r.userName("bare"))))
                .isEqualTo("NoSuchEntity");
    }

    @ParameterizedTest
    @CsvSource({"https://issuer.invalid/id/A, issuer.invalid/id/A", "https://localhost:6443, https://localhost:6443"})
    void aProvidersUrlComesBackAsTerraformCanCompareIt(String url, String shown) {
        String arn = iam.createOpenIDConnectProvider(r -> r.url(url)).openIDConnectProviderArn();
        assertThat(iam.getOpenIDConnectProvider(r -> r.openIDConnectProviderArn(arn))
                        .url())
                .isEqualTo(shown);
    }

    @Test
    void badInputIsRefusedByName() {
        assertThat(outcome(() -> iam.createUser(r -> r.userName("a/b")))).isEqualTo("ValidationError");
        assertThat(outcome(() -> iam.createUser(r -> r.userName("a").path("no-slash"))))
                .isEqualTo("ValidationError");
        assertThat(outcome(() -> iam.listUsers(r -> r.maxItems(1001)))).isEqualTo("ValidationError");
        assertThat(created("{")).isEqualTo("MalformedPolicyDocument");
        assertThat(created(policy(allow("s3:GetObject", "arn:aws:s3:::b/" + "k".repeat(6144)))))
                .isEqualTo("LimitExceeded");
        assertThat(created(" ".repeat(600_000))).isEqualTo("ValidationError");
        assertThat(outcome(() -> root.newRole("r", trust(Clients.IAM + "user/nobody"))))
                .isEqualTo("MalformedPolicyDocument");
    }

    private String created(String text) {
        return outcome(() -> iam.createPolicy(r -> r.policyName("bad").policyDocument(text)));
    }

    private String newPolicy(String name) {
        return iam.createPolicy(r -> r.policyName(name).policyDocument(document))
                .policy()
                .arn();
    }

    private static Tag tag(String key, String value) {
        return Tag.builder().key(key).value(value).build();
    }
}
