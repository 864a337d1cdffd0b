package io.tarn.objects.crypto;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.tarn.cluster.Group;
import io.tarn.metadata.Namespace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MasterKeyTest {
    private static final ByteString SECRET = ByteString.copyFromUtf8("a secret");

    @TempDir
    Path dir;

    private Namespace namespace;
    private List<Path> disks;
    private Path file;
    private ByteString wrapped;

    @BeforeEach
    void makeStore() throws IOException {
        namespace = Namespace.open(Group.alone("namespace", dir.resolve("names")));
        disks = List.of(Files.createDirectory(dir.resolve("a")), Files.createDirectory(dir.resolve("b")));
        file = dir.resolve("outside.key");
    }

    @AfterEach
    void close() {
        namespace.close();
    }

    /** Checks that it reads what the first keyring of the test wrapped. */
    private Keyring start(Path keyFile, String clusterSecret, List<Path> folders) throws IOException {
        Keyring keyring = Keyring.open(namespace, new MasterKeys(keyFile, clusterSecret, folders));
        wrapped = wrapped == null ? keyring.wrap("test", SECRET) : wrapped;
        assertThat(keyring.unwrap("test", wrapped)).isEqualTo(SECRET);
        return keyring;
    }

    private Path keyOn(int disk) {
        return disks.get(disk).resolve("master.key");
    }

    @Test
    void eachDiskHasAPrivateCopyAndOneIsEnough() throws IOException {
        String id = start(null, null, disks).masterKeyIds().getFirst();
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(keyOn(1))))
                .isEqualTo("rw-------");
        Files.delete(keyOn(0));
        start(null, null, disks);
        assertThat(keyOn(0)).hasSameTextualContentAs(keyOn(1));
        Files.writeString(keyOn(0), "damaged");
        start(null, null, disks);

        Files.delete(keyOn(0));
        Files.move(keyOn(1), file);
        assertThatThrownBy(() -> start(null, null, disks)).hasMessageContainingAll(id, keyOn(0).toString());
        assertThat(keyOn(0)).doesNotExist();
        start(file, null, disks);
        assertThat(keyOn(0)).doesNotExist();
    }

    @Test
    void aRotationCanStopAtAnyStep() throws IOException {
        Keyring keyring = start(null, null, disks);
        String before = Files.readString(keyOn(0));
        // The second disk refuses the new key, after the first has taken it.
        Path obstacle = Files.createDirectories(disks.get(1).resolve("master.key.new/full"));
        assertThatThrownBy(() -> keyring.rotateMasterKey(() -> {})).hasMessageContaining("not finished");
        start(null, null, disks.subList(0, 1));
        start(null, null, disks.subList(1, 2));
        Files.delete(obstacle);

        String id = keyring.rotateMasterKey(() -> {});
        assertThat(MasterKey.read(keyOn(0))).extracting(key -> key.id).containsExactly(id);
        // The record has changed, but the old key has not been dropped, and one disk is from before.
        Files.writeString(keyOn(0), before + Files.readString(keyOn(0)));
        Files.writeString(keyOn(1), before);
        assertThatThrownBy(() -> start(null, null, disks.subList(1, 2))).hasMessageContaining(id);
        start(null, null, disks);
        start(null, null, disks.subList(1, 2));
    }

    @Test
    void aRotationThatCannotDropTheOldKeyStillNamesTheNewOne() throws IOException {
        Keyring keyring = start(null, null, disks);
        // Through the link the second disk has the new key unwritten, so it refuses only the last step.
        Files.delete(keyOn(1));
        Files.createSymbolicLink(keyOn(1), keyOn(0));
        Files.createDirectories(disks.get(1).resolve("master.key.new/full"));
        String id = keyring.rotateMasterKey(() -> {});
        assertThat(start(null, null, disks).masterKeyIds()).containsExactly(id);
    }

    @Test
    void aServerGrowsIntoAClusterWhichMovesToAFile() throws IOException {
        start(null, null, disks);
        Keyring first = start(null, "the cluster's secret", disks);
        Keyring second = start(null, "the cluster's secret", List.of());
        assertThatThrownBy(() -> start(null, "another secret", List.of())).hasMessageContaining("TARN_CLUSTER_SECRET");
        assertThatThrownBy(() -> first.rotateMasterKey(() -> {})).hasMessageContaining("--master-key-file");

        Files.writeString(file, MasterKey.random().line());
        Keyring restarted = start(file, "the cluster's secret", disks);
        String id = restarted.rotateMasterKey(() -> {});
        assertThatThrownBy(() -> restarted.rotateMasterKey(() -> {})).hasMessageContaining("the master key already");
        assertThat(restarted.unwrap("later", second.wrap("later", SECRET))).isEqualTo(SECRET);
        assertThatThrownBy(() -> start(null, "the cluster's secret", disks)).hasMessageContaining(id);
        start(file, "a new secret", List.of());
    }

    @Test
    void aKeyFileIsNeverMadeAndItsFaultsAreNamedWithoutQuotingIt() throws IOException {
        assertThatThrownBy(() -> start(file, null, disks)).hasMessage("there is no master key file " + file);
        String line = MasterKey.random().line();
        String digits = line.substring(line.indexOf(':') + 1, line.length() - 1);
        for (List<String> fault : List.of(
                List.of("# nothing", "holds no key"),
                List.of("\n" + digits, "line 2 of"),
                List.of("tarn-master-key-1:" + digits, "64 hex digits"),
                List.of(line.replace("-1:", "-2:"), "has format 2"),
                List.of(line.repeat(1000), "larger than 64 KiB"))) {
            Files.writeString(file, fault.get(0));
            assertThatThrownBy(() -> start(file, null, disks))
                    .hasMessageContaining(fault.get(1))
                    .hasMessageNotContaining(digits);
        }
        Files.writeString(file, line, UTF_16);
        assertThatThrownBy(() -> start(file, null, disks)).hasMessageContaining("UTF-8");

        Files.writeString(file, line);
        String id = start(file, null, disks).masterKeyIds().getFirst();
        Files.writeString(file, "\uFEFF# saved on Windows\r\n\r\n " + line.toUpperCase(Locale.ROOT) + " \r\n");
        start(file, null, disks);
        Files.writeString(file, MasterKey.random().line());
        assertThatThrownBy(() -> start(file, null, disks)).hasMessageContainingAll(id, file.toString());
    }
}
