package io.tarn.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

// A mistake that is let through starts a server, which would wait for ever.
@Timeout(60)
class TarnTest {
    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            serve                          |                            | 'serve'
            server --lisen x               |                            | --lisen
            server --listen 9000           |                            | write HOST:PORT
            server --listen ::1:9000       |                            | [::1]:9000
            server --listen 127.0.0.1:65536|                            | at most 65535
            server --scheme rs-17-2        |                            | 1 to 16 data shards
            server --kernel fast           |                            | --kernel
            server --data=                 |                            | must not be empty
            server --data a --data a/b     |                            | named twice, or holds another
            server --rebuild-after soon    |                            | not an interval
            node --peers a:1               |                            | --cluster-listen
            node --peers a:1 --cluster-listen a:1 |                     | set TARN_CLUSTER_SECRET
            node --peers a:1 --cluster-listen 0.0.0.0:1 | TARN_CLUSTER_SECRET=x | cannot call 0.0.0.0:1
            node --peers a:1 --cluster-listen a:1 --roles disk |        | --roles
            server --tls-key k.pem         |                            | both --tls-cert and --tls-key
            server --domain http://a.b     |                            | bare host name
            server --config                |                            | Missing required parameter
            server --config missing.conf   |                            | missing.conf: no such file
            server                         | TARN_SCHEME=4+2            | TARN_SCHEME: Invalid value
            server                         | TARN_ROOT_ACCESS_KEY=alone | or neither
            """)
    void aMistakeGetsOneLineAndChangesNothing(String command, @Nullable String variable, String reason) {
        Map<String, String> environment = environment();
        if (variable != null) {
            String[] parts = variable.split("=", 2);
            environment.put(parts[0], parts[1]);
        }
        assertThat(run(environment, command.split(" "))).isEqualTo(2);
        assertThat(err.toString())
                .startsWith("tarn: ")
                .contains(reason)
                .doesNotContain("Exception")
                .hasLineCount(1);
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void aFileInPlaceOfTheDataFolderIsNamed() throws IOException {
        Path file = Files.createFile(folder.resolve("data"));
        assertThat(run(environment(), "server")).isEqualTo(1);
        assertThat(err.toString()).isEqualTo("tarn: " + file + " is not a folder\n");
    }

    @Test
    void helpAndVersionIgnoreBrokenSettings() {
        assertThat(run(Map.of("TARN_CONFIG", "missing"), "server", "--help")).isZero();
        assertThat(run(Map.of("TARN_CONFIG", "missing"), "--version")).isZero();
        assertThat(out.toString()).contains("--listen=HOST:PORT").containsPattern("\ntarn \\d+\\.\\d+");
    }

    private Map<String, String> environment() {
        return new HashMap<>(Map.of("TARN_DATA", folder.resolve("data").toString(), "TARN_LISTEN", "127.0.0.1:0"));
    }

    private int run(Map<String, String> environment, String... args) {
        return Tarn.run(args, environment, new PrintWriter(out, true), new PrintWriter(err, true));
    }
}
