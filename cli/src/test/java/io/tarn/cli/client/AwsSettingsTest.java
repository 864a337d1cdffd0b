package io.tarn.cli.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.cli.client.AwsSettings.Flags;
import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.auth.RequestSigner;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Finding settings opens no connection. */
class AwsSettingsTest {
    private final Map<String, String> environment = new HashMap<>();

    @TempDir
    Path home;

    @BeforeEach
    void writeFilesAsWindowsWould() throws IOException {
        environment.put("HOME", home.toString());
        Files.createDirectory(home.resolve(".aws"));
        write("config", """
                # mine
                [default]
                AWS_Access_Key_Id=in-config
                aws_secret_access_key: secret

                [profile  "lab" ] ; the lab's
                endpoint_url = http://127.0.0.1:1
                s3 =
                  endpoint_url = nested, so not the profile's
                ca_bundle = ~/ca.pem  # private
                [profile served]
                  services = local
                  endpoint_url = http://127.0.0.1:1
                [services local]
                s3 =
                \tendpoint_url = http://127.0.0.1:2/
                """);
        write("credentials", """
                [lab]
                aws_access_key_id = lab
                aws_secret_access_key = a=b#c
                aws_session_token = token
                """);
    }

    @Test
    void theDefaultIsThisMachine() throws IOException {
        assertThat(find(null, null).endpoint()).hasToString("http://127.0.0.1:9000");
        assertThat(find(null, null).signer().credentials()).isEqualTo(new Credentials("in-config", "secret"));
    }

    @Test
    void aProfileJoinsBothFiles() throws IOException {
        assertThat(find(null, "lab"))
                .isEqualTo(new AwsSettings(
                        URI.create("http://127.0.0.1:1"),
                        new RequestSigner(new Credentials("lab", "a=b#c"), "token"),
                        home.resolve("ca.pem")));
    }

    @Test
    void flagsBeatVariablesWhichBeatFiles() throws IOException {
        environment.putAll(Map.of(
                "AWS_PROFILE",
                "served",
                "AWS_ACCESS_KEY_ID",
                "variable",
                "AWS_SECRET_ACCESS_KEY",
                "s",
                "AWS_ENDPOINT_URL",
                ""));
        assertThat(find(null, null).endpoint()).hasPort(2);
        environment.put("AWS_ENDPOINT_URL", "http://127.0.0.1:3");
        assertThat(find(null, null).endpoint()).hasPort(3);
        environment.put("AWS_ENDPOINT_URL_S3", "http://127.0.0.1:4");
        assertThat(find(null, null).endpoint()).hasPort(4);
        assertThat(find("https://[::1]:5", null).endpoint()).hasPort(5);
        assertThat(find(null, null).signer().credentials().accessKey()).isEqualTo("variable");
        assertThat(find(null, "lab").signer().credentials().accessKey()).isEqualTo("lab");
    }

    @Test
    void mistakesAreNamedAndSecretsAreNot() throws IOException {
        assertThatThrownBy(() -> find(null, "typo")).hasMessageContaining("no profile 'typo'");
        write("credentials", "[lab]\nhunter2\n");
        assertThatThrownBy(() -> find(null, "lab"))
                .hasMessageContaining("credentials, line 2")
                .hasMessageNotContaining("hunter2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "127.0.0.1:9000",
                "localhost:9000",
                "ftp://localhost",
                "http://localhost/bucket",
                "http://localhost:99999",
                "http://",
                "",
                "https://s3.eu-west-1.amazonaws.com"
            })
    void whatCannotBeATarnIsRefused(String url) {
        assertThatThrownBy(() -> AwsSettings.endpoint(url)).hasMessageContaining("is not a");
    }

    @Property(tries = 300, seed = "1")
    void anyFileIsReadOrItsLineIsNamed(@ForAll long seed) throws IOException {
        List<String> pieces =
                List.of("[", "]", "=", ":", "#", ";", " ", "\t", "\n", "\r", "a", "[a]\n", "\u2028", "\"");
        String text = new Random(seed)
                .ints(12, 0, pieces.size())
                .mapToObj(pieces::get)
                .collect(Collectors.joining());
        Path file = Files.writeString(Files.createTempFile("tarn", "config"), "[default]\nkey = value\n" + text);
        try {
            assertThat(AwsFile.read(file).section("default")).containsEntry("key", "value");
        } catch (IOException refusal) {
            assertThat(refusal).hasMessageContaining(", line ");
        } finally {
            Files.delete(file);
        }
    }

    private void write(String name, String text) throws IOException {
        Files.writeString(home.resolve(".aws").resolve(name), "\uFEFF" + text.replace("\n", "\r\n"));
    }

    private AwsSettings find(String endpoint, String profile) throws IOException {
        return AwsSettings.find(new Flags(endpoint, profile, null), environment);
    }
}
