package io.tarn.gateway.admin;

import static io.tarn.gateway.testing.TestUsers.allow;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.ZstdInputStream;
import io.tarn.gateway.Gateway;
import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestGateway;
import io.tarn.gateway.testing.TestUsers;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.Site;
import io.tarn.objects.StoreConfig;
import io.tarn.objects.backup.Recovery;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class BackupCallsTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private static List<Json> call(String name) {
        return tarn.raw("POST", AdminApi.PATH + name)
                .hashedBody("{}")
                .send()
                .expect(200)
                .text()
                .lines()
                .map(Json::parse)
                .toList();
    }

    @Test
    void aBackupShowsInTheListAndTheStatus() {
        Json made = call("create-backup").getLast();
        assertThat(made.number("copies")).isEqualTo(3);
        assertThat(call("list-backups")).anyMatch(line -> line.text("time", "").equals(made.text("time")));
        assertThat(call("status").getLast().object("backup").number("copies")).isEqualTo(3);
    }

    @Test
    void aSavedFileKeepsUsersAndEncryptedObjectsButShowsNoSecret(@TempDir Path dir) throws IOException {
        Credentials ann = new TestUsers(tarn).create("ann", allow("s3:GetObject", tarn.bucket() + "/*"));
        tarn.request("PUT", "/model")
                .header("x-amz-server-side-encryption", "aws:kms")
                .body("weights")
                .send()
                .expect(200);
        ByteArrayOutputStream saved = new ByteArrayOutputStream();
        call("export-backup")
                .forEach(line -> saved.writeBytes(Base64.getDecoder().decode(line.text("base64", ""))));
        assertThat(rowsOf(saved.toByteArray())).contains(ann.accessKey()).doesNotContain(ann.secretKey());

        Path data = copyShardsAndMasterKey(dir.resolve("data"));
        Path file = Files.write(dir.resolve("saved"), saved.toByteArray());
        Recovery.run(Site.alone(List.of(data)), new Recovery.Request(file, List.of(), false, false), _ -> {});
        try (ObjectStore store = ObjectStore.open(StoreConfig.in(data));
                Gateway gateway = Gateway.start(TestGateway.audited(dir.resolve("audit.log")), store)) {
            InetSocketAddress address = new InetSocketAddress(TestGateway.ANY_PORT.getAddress(), gateway.port());
            String target = "/" + tarn.bucket() + "/model";
            assertThat(new RawRequest(address, ann, "GET", target)
                            .send()
                            .expect(200)
                            .text())
                    .isEqualTo("weights");
            new RawRequest(address, ann, "DELETE", target).send().expect(403);
        }
    }

    private static String rowsOf(byte[] file) throws IOException {
        int frameAt = 22 + ByteBuffer.wrap(file).getInt(14);
        try (InputStream rows = new ZstdInputStream(new ByteArrayInputStream(file, frameAt, file.length))) {
            return new String(rows.readAllBytes(), ISO_8859_1);
        }
    }

    private static Path copyShardsAndMasterKey(Path to) throws IOException {
        for (int node = 1; node <= 6; node++) {
            Path folder = Files.createDirectories(to.resolve("nodes/" + node));
            try (DirectoryStream<Path> files =
                    Files.newDirectoryStream(tarn.dataFolder().resolve("nodes/" + node), "{identity,*.shard}")) {
                for (Path file : files) {
                    Files.copy(file, folder.resolve(file.getFileName()));
                }
            }
        }
        Files.copy(tarn.dataFolder().resolve("master.key"), to.resolve("master.key"));
        return to;
    }
}
