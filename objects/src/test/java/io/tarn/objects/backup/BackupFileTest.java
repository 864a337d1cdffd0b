package io.tarn.objects.backup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.cluster.Seed;
import io.tarn.objects.proto.BackupHeader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BackupFileTest {
    private static final HexFormat HEX = HexFormat.of();

    @TempDir
    Path dir;

    private final List<String> written = new ArrayList<>();

    private byte[] write(int rows) throws IOException {
        Random random = new Random(rows);
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (Seed names = new Seed(dir.resolve("names"));
                Seed none = new Seed(dir.resolve("none"));
                BackupFile.Writer file = new BackupFile.Writer(out, Runnable::run)) {
            for (int row = 0; row < rows; row++) {
                byte[] key = {1, (byte) (row >> 8), (byte) row};
                byte[] value = new byte[random.nextInt(100)];
                random.nextBytes(value);
                names.put(key, value);
                written.add(HEX.formatHex(key) + "=" + HEX.formatHex(value));
            }
            file.begin(BackupHeader.newBuilder().setStore("s").setMillis(7).build());
            names.read(file::add);
            none.read(file::add);
        }
        return out.toByteArray();
    }

    private static List<String> read(byte[] file) throws IOException {
        List<String> rows = new ArrayList<>();
        BackupHeader header = BackupFile.read(
                new ByteArrayInputStream(file),
                (key, value) -> rows.add(HEX.formatHex(key) + "=" + HEX.formatHex(value)),
                (_, _) -> rows.add("a row of the other manager"));
        assertThat(header.getMillis()).isEqualTo(7);
        return rows;
    }

    @Test
    void rowsSurviveSeveralSlices() throws IOException {
        assertThat(read(write(30_000))).isEqualTo(written);
    }

    @Test
    void theFormatIsPinnedAndAnotherVersionIsRefusedByName() throws IOException {
        byte[] file = write(0);
        assertThat(new String(file, 0, 14, ISO_8859_1)).isEqualTo("tarn-backup 1\n");
        assertThat(HEX.formatHex(file, 14, 23)).isEqualTo("000000050a01731007");
        file[12] = '2';
        assertThatThrownBy(() -> read(file)).hasMessageContaining("\"tarn-backup 2\"");
    }

    @Test
    void noCutAndNoFlippedBitGivesOtherRows() throws IOException {
        byte[] file = write(20);
        for (int at = 0; at < file.length; at++) {
            byte[] cut = Arrays.copyOf(file, at);
            assertThatThrownBy(() -> read(cut)).as("cut at %d", at).isInstanceOf(IOException.class);
            byte[] flipped = file.clone();
            flipped[at] ^= (byte) (1 << (at % 8));
            try {
                // A few bits of zstd's own header mean nothing to the content.
                assertThat(read(flipped)).as("flipped at %d", at).isEqualTo(written);
            } catch (IOException refusal) {
                assertThat(refusal).message().containsAnyOf("damaged", "cut short", "backup");
            }
        }
    }
}
