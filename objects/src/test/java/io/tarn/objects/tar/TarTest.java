package io.tarn.objects.tar;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.cluster.StoreException;
import io.tarn.objects.ByteRange;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TarTest {
    private static byte[] bytes(TarHeader header) {
        ByteBuffer bytes = ByteBuffer.allocate(header.length());
        header.write(bytes);
        assertThat(bytes.remaining()).isZero();
        return bytes.array();
    }

    /** Zeros follow the head. */
    private static TarIndex scan(byte[] head, long size) {
        return TarScanner.scan(
                (offset, length) -> {
                    assertThat(offset + length).isBetween(0L, size);
                    return offset > head.length
                            ? new byte[length]
                            : Arrays.copyOfRange(head, (int) offset, (int) offset + length);
                },
                size);
    }

    @Test
    void namesOfEveryLengthAndHugeSizesSurvive() {
        for (int length = 1; length < 1100; length++) {
            String name = (length % 2 == 0 ? "é" : "") + "n".repeat(length);
            long size = (1L << 33) - 1 + length % 3;
            byte[] head = bytes(new TarHeader(name, size, 0));
            assertThat(scan(head, 1L << 40).find(name)).isEqualTo(new ByteRange(head.length, size));
        }
    }

    @Test
    void theIndexFormatIsFixed() {
        assertThat(scan(bytes(new TarHeader("a", 3, 0)), 1024).bytes())
                .asHexString()
                .isEqualTo("0000000000000200" + "0000000000000003" + "0000000161" + "00000000" + "00000001");
    }

    @Test
    void anEndlessArchiveIsRefused() {
        byte[] file = bytes(new TarHeader("f".repeat(100), 0, 0));
        assertThatThrownBy(() -> TarScanner.scan((_, _) -> file, 1L << 40)).hasMessageContaining("8 MiB");
    }

    /** Checksums are mended, or hardly any damage would get past them. */
    @Test
    void aDamagedArchiveIsRefusedOrIndexedWithinItsBytes() {
        byte[] good = bytes(new TarHeader("é", 1L << 34, 0));
        long size = 1L << 35;
        Random random = new Random(1);
        int refused = 0;
        for (int i = 0; i < 20_000; i++) {
            byte[] head = good.clone();
            for (int edits = random.nextInt(1, 4); edits > 0; edits--) {
                int at = random.nextBoolean()
                        ? 512 + random.nextInt(32)
                        : 1024 * random.nextInt(2) + random.nextInt(124, 157);
                head[at] = (byte)
                        (random.nextBoolean() ? "079 =\nLxgKS5\0\200".charAt(random.nextInt(14)) : random.nextInt());
            }
            mendChecksum(head, 0);
            mendChecksum(head, 1024);
            try {
                ByteRange found = scan(head, size).find("é");
                assertThat(found == null ? 0 : found.end()).isLessThanOrEqualTo(size);
            } catch (StoreException refusal) {
                assertThat(refusal.reason()).isEqualTo(StoreException.Reason.INVALID_ARGUMENT);
                refused++;
            }
        }
        assertThat(refused).isBetween(1000, 19_000);
    }

    private static void mendChecksum(byte[] head, int at) {
        Arrays.fill(head, at + 148, at + 156, (byte) ' ');
        int sum = 0;
        for (int i = at; i < at + 512; i++) {
            sum += head[i] & 0xFF;
        }
        ByteBuffer.wrap(head).put(at + 148, Integer.toOctalString(sum).getBytes(StandardCharsets.US_ASCII));
    }
}
