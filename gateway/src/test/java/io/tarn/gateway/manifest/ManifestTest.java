package io.tarn.gateway.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.tarn.gateway.protocol.Digests;
import io.tarn.gateway.testing.Mutations;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ManifestTest {
    private static final SigningKey KEY = new SigningKey(ByteString.copyFrom(
            HexFormat.of().parseHex("000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f")));
    private static final Manifest.Header HEADER =
            new Manifest.Header("data--snap-v1", "7", "2027-01-02T03:04:05Z", "00000000-0000-4000-8000-000000000001");

    /** The last two are in the other order as Java strings. */
    private static final List<Manifest.Entry> ENTRIES =
            List.of(entry("a b+\n%.txt", "one"), entry("dir/", ""), entry("\uff5e", "three"), entry("😀", "four"));

    /** Made with Python and OpenSSL. */
    private static String known() throws IOException {
        try (InputStream in = ManifestTest.class.getResourceAsStream("/known.manifest")) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    @Test
    void theFormatIsPinned() throws IOException {
        assertThat(write(ENTRIES)).isEqualTo(known());
        assertThat(entriesOf(known())).isEqualTo(ENTRIES);
        assertThat(read(known()).signer()).isEqualTo(KEY.publicKey());
    }

    @Test
    void howItWasSavedDoesNotMatter() throws IOException {
        String known = known();
        for (String saved : List.of(
                "\uFEFF" + known.replace("\n", "\r\n"),
                known.replace("\n", "\r"),
                "\uFEFF\n" + known.replace("\n", " \n\n\t"),
                known.strip())) {
            assertThat(read(saved)).isEqualTo(read(known));
        }
    }

    @Test
    void everyChangedCharacterAndEveryCutIsNoticed() throws IOException {
        String known = known().strip();
        for (int i = 0; i < known.length(); i++) {
            String cut = known.substring(0, i);
            String changed = cut + (char) (known.charAt(i) ^ 1) + known.substring(i + 1);
            assertThatThrownBy(() -> read(cut)).isInstanceOf(IOException.class);
            assertThatThrownBy(() -> read(changed), changed).isInstanceOf(IOException.class);
        }
    }

    @Test
    void everyMovedDroppedOrRepeatedLineIsNoticed() throws IOException {
        List<String> known = known().lines().toList();
        for (int i = 0; i < known.size(); i++) {
            List<String> moved = new ArrayList<>(known);
            Collections.swap(moved, i, (i + 1) % known.size());
            List<String> dropped = new ArrayList<>(known);
            List<String> repeated = new ArrayList<>(known);
            repeated.add(i, dropped.remove(i));
            for (List<String> lines : List.of(moved, dropped, repeated)) {
                assertThatThrownBy(() -> read(String.join("\n", lines))).isInstanceOf(IOException.class);
            }
        }
    }

    @Test
    void refusalsNameTheCause() throws IOException {
        String known = known();
        assertThatThrownBy(() -> read(known.replace("manifest 1", "manifest 2")))
                .hasMessageContaining("has format 2");
        assertThatThrownBy(() -> read(write(ENTRIES.reversed()))).hasMessageContaining("out of order at line 7");
        assertThatThrownBy(() -> read("x".repeat(1 << 20))).hasMessageContaining("line 1 is too long");
        assertThatThrownBy(() ->
                        new ManifestReader(new ByteArrayInputStream(known.getBytes(StandardCharsets.UTF_16)), "m"))
                .hasMessageContaining("save it as UTF-8");
    }

    @Property(tries = 3000, seed = "1")
    void damageIsRefusedOrChangesNothing(@ForAll long seed) throws IOException {
        String damaged = Mutations.mutate(known(), new Random(seed));
        try {
            assertThat(entriesOf(damaged)).isEqualTo(ENTRIES);
            assertThat(read(damaged)).isEqualTo(read(known()));
        } catch (IOException refusal) {
            assertThat(refusal).hasMessageStartingWith("m ");
        }
    }

    @Property(tries = 200, seed = "1")
    void anyKeyStaysText(@ForAll String text) throws IOException {
        List<Manifest.Entry> entries = List.of(entry(text + " ", "x"));
        assertThat(write(entries)).matches("([ -~]+\n){11}");
        assertThat(entriesOf(write(entries))).isEqualTo(entries);
    }

    private static Manifest.Entry entry(String key, String content) {
        return new Manifest.Entry(key, content.length(), Digests.sha256Hex(content.getBytes(UTF_8)));
    }

    private static String write(List<Manifest.Entry> entries) {
        StringBuilder text = new StringBuilder();
        ManifestWriter writer =
                new ManifestWriter(HEADER, line -> text.append(line).append('\n'));
        entries.forEach(writer::add);
        writer.finish(KEY);
        return text.toString();
    }

    private static ManifestReader open(String text) throws IOException {
        return new ManifestReader(new ByteArrayInputStream(text.getBytes(UTF_8)), "m");
    }

    private static Manifest read(String text) throws IOException {
        return open(text).finish();
    }

    private static List<Manifest.Entry> entriesOf(String text) throws IOException {
        ManifestReader reader = open(text);
        List<Manifest.Entry> entries = new ArrayList<>();
        for (Manifest.Entry entry = reader.next(); entry != null; entry = reader.next()) {
            entries.add(entry);
        }
        reader.finish();
        return entries;
    }
}
