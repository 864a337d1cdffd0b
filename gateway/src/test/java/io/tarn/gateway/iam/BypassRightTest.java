package io.tarn.gateway.iam;

import static io.tarn.gateway.iam.Clients.allow;
import static io.tarn.gateway.iam.Clients.outcome;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.testing.TestGateway;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import software.amazon.awssdk.core.sync.RequestBody;

class BypassRightTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    @Test
    void bypassingGovernanceTakesTheHeaderAndTheRight() {
        Clients root = new Clients(tarn.endpoint(), TestGateway.SDK_ROOT);
        root.s3.createBucket(r -> r.bucket("locked").objectLockEnabledForBucket(true));
        String id = root.s3
                .putObject(
                        r -> r.bucket("locked")
                                .key("k")
                                .objectLockMode("GOVERNANCE")
                                .objectLockRetainUntilDate(Instant.now().plusSeconds(3600)),
                        RequestBody.empty())
                .versionId();
        String deleting = allow("s3:DeleteObjectVersion", "*");
        Clients cleaner = root.newUser("cleaner", deleting, allow("s3:GetObject", "*"));
        Clients officer = root.newUser("officer", deleting, allow("s3:BypassGovernanceRetention", "*"));

        assertThat(cleaner.s3.headObject(r -> r.bucket("locked").key("k")).objectLockMode())
                .isNull();
        assertThat(delete(cleaner, id, true)).isEqualTo("AccessDenied");
        assertThat(delete(officer, id, false)).isEqualTo("AccessDenied");
        assertThat(delete(officer, id, true)).isEqualTo("ok");
    }

    private static String delete(Clients user, String version, boolean bypass) {
        return outcome(() -> user.s3.deleteObject(
                r -> r.bucket("locked").key("k").versionId(version).bypassGovernanceRetention(bypass)));
    }
}
