package io.tarn.gateway.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.GatewayConfig;
import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.testing.TestCertificate;
import io.tarn.gateway.testing.TestGateway;
import io.tarn.gateway.testing.TestUsers;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RemoteTest extends TwoStores {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "'name':'far','url':'URL' | already a remote named far",
                "'name':'a/b','url':'URL' | name has 1 to 63",
                "'name':'r','url':'URL/bucket' | no keys or path",
                "'name':'r','url':'ftp://127.0.0.1' | https://HOST",
                "'name':'r','url':'not a url' | https://HOST",
                "'name':'r','url':'URL','region':'a b' | A region has",
                "'name':'r','url':'URL','ca':'x' | needs a URL that starts with https"
            })
    void badSettingsAreRefused(String fields, String reason) {
        expectRefusal(admin("add-remote", fields.replace("URL", far.endpoint().toString()) + "," + KEYS), reason);
        assertThat(tarn.store().remotes().list()).hasSize(1);
    }

    @Test
    void oneThatDoesNotAnswerOrTakeTheKeysIsRefusedWithTheReason() throws Exception {
        int closed;
        try (ServerSocket socket = new ServerSocket(0, 1, TestGateway.ANY_PORT.getAddress())) {
            closed = socket.getLocalPort();
        }
        expectRefusal(admin("add-remote", "'name':'r','url':'http://127.0.0.1:" + closed + "'," + KEYS), "refused");
        expectRefusal(
                admin("set-remote-keys", "'name':'far','accessKey':'tarn-test','secretKey':'wrong'"),
                "403 SignatureDoesNotMatch");
        expectRefusal(
                admin("set-remote-keys", "'name':'far','accessKey':'nobody','secretKey':'wrong'"),
                "403 InvalidAccessKeyId");
        admin("add-mirror", ENDS).expect(200);
    }

    @Test
    void aPrivateCaIsTrustedOnlyWhenGiven(@TempDir Path folder) throws Exception {
        GatewayConfig.Tls tls = TestCertificate.writePem(folder);
        int port = far.startAnother(new GatewayConfig(
                        TestGateway.ANY_PORT, TestGateway.ROOT, tls, List.of(), GatewayConfig.DEFAULT_STALL_TIMEOUT))
                .getPort();
        String fields = "'name':'tls','url':'https://127.0.0.1:" + port + "'," + KEYS;
        expectRefusal(admin("add-remote", fields), "certification path");
        expectRefusal(admin("add-remote", fields + ",'ca':'nonsense'"), "not a list of PEM certificates");
        String pem = String.join("\\n", Files.readAllLines(tls.certificate()));
        admin("add-remote", fields + ",'ca':'" + pem + "'").expect(200);
        tarn.put("/k", "over TLS");
        admin("add-mirror", ENDS.replace("'far'", "'tls'")).expect(200);
        pass();
        assertThat(far.get("/k").text()).isEqualTo("over TLS");
    }

    @Test
    void newKeysAreUsedAtOnceAndShownNowhere() throws Exception {
        admin("add-mirror", ENDS).expect(200);
        pass();
        TestUsers users = new TestUsers(far);
        Credentials keys = users.create("narrow");
        String answer = admin(
                        "set-remote-keys",
                        "'name':'far','accessKey':'%s','secretKey':'%s'".formatted(keys.accessKey(), keys.secretKey()))
                .expect(200)
                .text();
        tarn.put("/k", "v");
        assertThat(run().text("error")).contains("403 AccessDenied");
        users.grant("narrow", TestUsers.allow("s3:PutObject s3:AbortMultipartUpload", far.bucket() + "/*"));
        pass();
        assertThat(far.get("/k").text()).isEqualTo("v");

        String stored =
                tarn.store().namespace().documents().get("remote", "far").toStringUtf8();
        String audit = Files.readString(tarn.auditFile());
        assertThat(audit).contains("set-remote-keys", far.endpoint().toString());
        assertThat(answer + admin("list-remotes", "").text() + status() + stored + audit)
                .doesNotContain(keys.accessKey(), keys.secretKey(), TestGateway.ROOT.secretKey());
    }

    @Test
    void oneInUseCannotBeRemoved() {
        admin("add-mirror", ENDS).expect(200);
        expectRefusal(admin("remove-remote", "'name':'far'"), "is used by the mirror m");
        admin("remove-mirror", "'name':'m'").expect(200);
        admin("remove-remote", "'name':'far'").expect(200);
        expectRefusal(admin("add-mirror", ENDS), "no remote named far");
    }
}
