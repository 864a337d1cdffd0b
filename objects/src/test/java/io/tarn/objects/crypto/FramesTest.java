package io.tarn.objects.crypto;

import static io.tarn.objects.crypto.Frames.PLAIN_BYTES;
import static io.tarn.objects.crypto.Frames.STORED_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.metadata.proto.Part;
import io.tarn.objects.proto.Envelope;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.lifecycle.BeforeTry;
import org.junit.jupiter.api.Test;

class FramesTest {
    private final DataKey key = new DataKey(Secret.random(), Envelope.getDefaultInstance());
    private Frames frames = key.newFrames(1);

    @BeforeTry
    void newBlob() {
        frames = key.newFrames(1);
    }

    private static byte[] plaintext(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }

    private static byte[] seal(Frames frames, byte[] plain) {
        ByteBuffer from = ByteBuffer.wrap(plain);
        ByteBuffer to = ByteBuffer.allocate((int) Frames.storedBytes(plain.length));
        for (int number = 0; to.hasRemaining(); number++) {
            frames.seal(number, from, to);
        }
        return to.array();
    }

    private static byte[] read(Frames frames, byte[] stored, int size, int offset, int length) {
        ByteBuffer into = ByteBuffer.allocate(length);
        frames.read((at, span) -> span.put(stored, (int) at, span.remaining()), size, offset, into);
        return into.array();
    }

    private static void assertRefused(Frames frames, byte[] stored, int size) {
        assertThatThrownBy(() -> read(frames, stored, size, 0, size)).hasMessageContaining("were altered");
    }

    @Property(tries = 80, seed = "1")
    void anyRangeReadsBack(
            @ForAll @IntRange(min = 1, max = 36) int frameCount,
            @ForAll @IntRange(min = -17, max = 17) int excess,
            @ForAll Random random) {
        byte[] plain = plaintext(frameCount * PLAIN_BYTES + excess);
        byte[] stored = seal(frames, plain);
        int from = random.nextBoolean() ? random.nextInt(plain.length) : random.nextInt(frameCount) * PLAIN_BYTES;
        int to = random.nextBoolean() ? plain.length : from + random.nextInt(plain.length - from + 1);
        assertThat(read(frames, stored, plain.length, from, to - from)).isEqualTo(Arrays.copyOfRange(plain, from, to));
    }

    @Property(tries = 100, seed = "2")
    void anyFlippedBitIsRefused(@ForAll @IntRange(min = 1, max = 2 * PLAIN_BYTES) int size, @ForAll Random random) {
        byte[] stored = seal(frames, plaintext(size));
        stored[random.nextInt(stored.length)] ^= (byte) (1 << random.nextInt(Byte.SIZE));
        assertRefused(frames, stored, size);
    }

    @Property(tries = 200, seed = "3")
    void sealingInPlaceWorksThroughABufferOfAnySize(
            @ForAll @IntRange(max = 6) int frameCount,
            @ForAll @IntRange(min = -2, max = 2) int excess,
            @ForAll Random random) {
        ByteBuffer plain = ByteBuffer.wrap(plaintext(Math.max(0, frameCount * PLAIN_BYTES + excess)));
        Sealer sealer = new Sealer(
                into -> {
                    byte[] run = new byte[Math.min(into.remaining(), plain.remaining())];
                    plain.get(run);
                    into.put(run);
                },
                plain.limit() + (random.nextBoolean() ? 0 : random.nextInt(3 * PLAIN_BYTES)),
                frames);
        ByteBuffer unit =
                ByteBuffer.allocate(random.nextBoolean() ? 1 + random.nextInt(4 * STORED_BYTES) : STORED_BYTES);
        ByteArrayOutputStream stored = new ByteArrayOutputStream();
        do {
            sealer.fill(unit.clear());
            stored.write(unit.array(), 0, unit.position());
        } while (!unit.hasRemaining());
        assertThat((long) stored.size()).isEqualTo(Frames.storedBytes(plain.limit()));
        assertThat(read(frames, stored.toByteArray(), plain.limit(), 0, plain.limit()))
                .isEqualTo(plain.array());
    }

    @Test
    void framesCannotBeSwappedOrCut() {
        int size = 3 * PLAIN_BYTES;
        byte[] stored = seal(frames, plaintext(size));
        byte[] swapped = stored.clone();
        System.arraycopy(stored, 0, swapped, STORED_BYTES, STORED_BYTES);
        System.arraycopy(stored, STORED_BYTES, swapped, 0, STORED_BYTES);
        assertRefused(frames, swapped, size);
        for (int claimedSize : new int[] {1, PLAIN_BYTES, 2 * PLAIN_BYTES, size - 1}) {
            assertRefused(frames, stored, claimedSize);
        }
    }

    @Test
    void aPartOpensOnlyUnderItsOwnNumberAndAttempt() {
        byte[] plain = plaintext(100);
        byte[] stored = seal(frames, plain);
        Part.Builder part = Part.newBuilder().setNumber(1).setEncryption(frames.salt());
        assertThat(read(key.framesOf(part.build()), stored, 100, 0, 100)).isEqualTo(plain);
        assertRefused(key.framesOf(part.setNumber(2).build()), stored, 100);

        Frames secondAttempt = key.newFrames(1);
        assertThat(Arrays.copyOf(seal(secondAttempt, plain), 100)).isNotEqualTo(Arrays.copyOf(stored, 100));
        assertRefused(secondAttempt, stored, 100);
    }
}
