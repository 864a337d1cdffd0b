package io.tarn.gateway.mirror;

import static io.tarn.gateway.testing.TestUsers.allow;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.admin.AdminApi;
import io.tarn.gateway.admin.Json;
import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.TestUsers;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A mirror copies nothing that its creator could not, and stays out of the cold tier. */
class MirrorSafetyTest extends TwoStores {
    private final TestUsers users = new TestUsers(tarn);

    private void add(Credentials creator) {
        String fields = ENDS.replace("@here", tarn.bucket()).replace("@there", far.bucket());
        tarn.raw("POST", AdminApi.PATH + "add-mirror")
                .as(creator)
                .hashedBody("{" + fields.replace('\'', '"') + "}")
                .send()
                .expect(200);
        pass();
    }

    private void expectNotCopied(String key) {
        tarn.put("/" + key, key);
        Json status = run();
        assertThat(status.text("state")).isEqualTo("failing");
        assertThat(status.text("error")).contains("lacks the right", "tarn mirror resume m");
        assertThat(contents(far)).doesNotContainKey(key);
    }

    /** An attempt that began before the right was back may yet fail. */
    private void expectCopied(String key) {
        await(() -> run().text("state").equals("current"));
        assertThat(contents(far)).containsKey(key);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ann", "root"})
    void itStopsWhileItsCreatorMayNotReadTheBucket(String name) {
        add(users.create(name, allow("*", "*")));
        users.grant(name, allow("*", "*"), TestUsers.deny("s3:GetObject", tarn.bucket() + "/secret/*"));
        expectNotCopied("later");
        users.grant(name, allow("*", "*"));
        expectCopied("later");
    }

    @Test
    void itStopsWhenItsCreatorIsDeletedUntilAnotherResumesIt() {
        add(users.create("leaver", allow("*", "*")));
        admin("remove-user", "'name':'leaver'").expect(200);
        expectNotCopied("later");
        admin("resume-mirror", "'name':'m'").expect(200);
        expectCopied("later");
        assertThat(status().text("creator")).isEqualTo("root");
    }

    @Test
    void aSessionsMirrorHasTheRightsOfItsRole() {
        String trust = TestUsers.policy(
                "'Effect':'Allow','Action':'sts:AssumeRole','Principal':{'AWS':'arn:aws:iam::000000000000:root'}");
        users.call("CreateRole", "RoleName=copier&AssumeRolePolicyDocument=" + encode(trust));
        String grant = "RoleName=copier&PolicyName=p";
        users.call("PutRolePolicy", grant + "&PolicyDocument=" + encode(TestUsers.policy(allow("s3:*", "*"))));
        admin("add-mirror", ENDS).expect(200);
        tarn.store().mirrors().resume("m", "copier/job-1");
        pass();
        users.call("DeleteRolePolicy", grant);
        expectNotCopied("later");
    }

    @Test
    void theColdTierAndAMirrorNeverShareAFolder() {
        admin("add-mirror", ENDS + ",'prefix':'copy/','delete':true").expect(200);
        expectRefusal(openCold("copy"), "The mirror m writes there");
        expectRefusal(openCold("copy/cold"), "The mirror m writes there");
        // Its objects go into a folder of its own, named for the store.
        openCold("").expect(200);
        admin("remove-mirror", "'name':'m'").expect(200);
        for (String prefix : new String[] {"", tarn.store().id() + "/v1/"}) {
            expectRefusal(admin("add-mirror", ENDS + ",'prefix':'" + prefix + "'"), "The cold tier keeps");
        }
        admin("close-cold-tier", "").expect(200);
        await(() -> tarn.store().remotes().list().getFirst().users().isEmpty());
    }

    private RawReply openCold(String prefix) {
        return admin("open-cold-tier", "'remote':'far','bucket':'@there','prefix':'" + prefix + "'");
    }

    private static String encode(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8);
    }
}
