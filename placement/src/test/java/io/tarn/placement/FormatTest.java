package io.tarn.placement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.tarn.cluster.Group;
import io.tarn.cluster.Key;
import io.tarn.cluster.ReplicatedDb;
import io.tarn.cluster.Rules;
import io.tarn.ec.Scheme;
import io.tarn.placement.stored.Totals;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The pinned checksums were computed apart from this code, from the formats as documented. */
class FormatTest {
    private static final NodeIdentity IDENTITY = new NodeIdentity(new UUID(1, 2), 3);
    private static final Path FOLDER = Path.of("nodes/3");

    @Test
    void theBytesOnDiskArePinned(@TempDir Path dir) throws IOException {
        try (TestStore store = new TestStore(dir);
                Upload upload = store.placement.upload(Urgency.CLIENT)) {
            store.put(1);
            upload.finish(ByteBuffer.wrap("tarn".getBytes(StandardCharsets.US_ASCII)));

            assertThat(store.folder(2).resolve("identity"))
                    .hasContent("tarn-node version 1 store 00000000-0000-0001-0000-000000000002 node 3 crc 9b17a8cf\n");
            byte[] shard = Files.readAllBytes(store.folder(2).resolve("0000000000000001-0-2.shard"));
            assertThat(HexFormat.of().formatHex(shard, 4096, shard.length))
                    .isEqualTo("7461726e" + "00".repeat(4088) + "4aaa3b80");
        }
    }

    @ParameterizedTest
    @CsvSource({"0, 0, 0", "15, 0, 15", "16, 1, 0", "63, 3, 15", "64, 0, 16", "81, 1, 17"})
    void pagesAreDealtACellAtATime(long page, int shard, long row) {
        Layout layout = new Layout(1, 0, new Scheme(4, 2), 16, List.of(0, 1, 2, 3, 4, 5));
        assertThat(layout.shardOf(page)).isEqualTo(shard);
        assertThat(layout.rowOf(page)).isEqualTo(row);
    }

    @Test
    void anotherVersionOrNodeIsRefusedByName() {
        String future = "tarn-node version 2 anything ";
        assertThatThrownBy(() -> IDENTITY.matches(future + "crc " + NodeIdentity.crcOf(future), FOLDER))
                .hasMessage("nodes/3 has node format version 2, but this release reads version 1");
        assertThatThrownBy(() -> IDENTITY.matches(new NodeIdentity(IDENTITY.store(), 4).text(), FOLDER))
                .hasMessage("nodes/3 holds node 4, but is in the place of node 3");
    }

    @Test
    void containerRecordsOfAnotherVersionAreRefusedByName(@TempDir Path dir) throws IOException {
        Rules future = (tx, command) -> {
            tx.put(Key.in(3).bytes(), Totals.newBuilder().setVersion(2).build());
            return command;
        };
        try (ReplicatedDb db = ReplicatedDb.open(Group.alone("containers", dir), future)) {
            db.submit(ByteString.copyFromUtf8("upgrade"));
            assertThatThrownBy(() -> db.read(Tables::totals)).hasMessageContaining("format version 2");
        }
    }

    @Test
    void anIdentityWithAnotherLineEndingStillMatches() {
        assertThat(IDENTITY.matches(IDENTITY.text().replace("\n", "\r\n"), FOLDER))
                .isTrue();
    }

    @Test
    void everyFlippedBitIsDamage() {
        byte[] line = IDENTITY.text().strip().getBytes(StandardCharsets.US_ASCII);
        for (int bit = 0; bit < 8 * line.length; bit++) {
            byte[] flipped = line.clone();
            flipped[bit / 8] ^= (byte) (1 << (bit % 8));
            String text = new String(flipped, StandardCharsets.US_ASCII);
            assertThat(IDENTITY.matches(text, FOLDER)).as(text).isFalse();
        }
    }

    @Property(seed = "1")
    void junkIsDamage(@ForAll String junk, @ForAll long place) {
        String text = IDENTITY.text().strip();
        int at =
                "tarn-node version 1 ".length() + Math.floorMod(place, text.length() - "tarn-node version 1 ".length());

        assertThat(IDENTITY.matches(junk, FOLDER)).isFalse();
        assertThat(IDENTITY.matches(text.substring(0, at) + junk, FOLDER))
                .isEqualTo(junk.strip().equals(text.substring(at)));
    }
}
