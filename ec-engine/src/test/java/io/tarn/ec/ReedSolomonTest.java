package io.tarn.ec;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ReedSolomonTest {
    private static final Scheme RS_4_2 = new Scheme(4, 2);

    @Provide
    Arbitrary<Scheme> schemes() {
        return Combinators.combine(
                        Arbitraries.integers().between(1, Scheme.MAX_DATA),
                        Arbitraries.integers().between(0, Scheme.MAX_PARITY))
                .as(Scheme::new);
    }

    /** Fewer losses than m read the same k shards as some pattern with m, so these patterns cover them. */
    @ParameterizedTest
    @EnumSource
    void everySchemeSurvivesEveryLossPattern(KernelKind kind) {
        for (int data = 1; data <= Scheme.MAX_DATA; data++) {
            for (int parity = 1; parity <= Scheme.MAX_PARITY; parity++) {
                Scheme scheme = new Scheme(data, parity);
                ReedSolomon code = new ReedSolomon(scheme, kind.load());
                MemorySegment[] shards = Stripes.random(scheme, 512, new Random(data));
                code.encode(shards);
                byte[][] expected = Stripes.bytes(shards);
                int all = (1 << scheme.shards()) - 1;
                for (int lost = 1; lost <= all; lost++) {
                    if (Integer.bitCount(lost) == parity) {
                        erase(shards, lost);
                        code.rebuild(shards, all & ~lost, lost);
                        assertThat(Arrays.deepEquals(Stripes.bytes(shards), expected))
                                .as("%s after losing mask %x", scheme, lost)
                                .isTrue();
                    }
                }
            }
        }
    }

    @Property(tries = 300, seed = "1")
    void rebuildsOnlyWhatIsWanted(
            @ForAll("schemes") Scheme scheme,
            @ForAll KernelKind kind,
            @ForAll @IntRange(max = 5000) int length,
            @ForAll long seed) {
        Random random = new Random(seed);
        ReedSolomon code = new ReedSolomon(scheme, kind.load());
        MemorySegment[] shards = Stripes.random(scheme, length, random);
        code.encode(shards);
        byte[][] expected = Stripes.bytes(shards);

        List<Integer> order =
                new ArrayList<>(IntStream.range(0, shards.length).boxed().toList());
        Collections.shuffle(order, random);
        int all = (1 << shards.length) - 1;
        int present = all;
        int wanted = random.nextInt() & all;
        for (int lost : order.subList(0, random.nextInt(scheme.parity() + 1))) {
            present &= ~(1 << lost);
            shards[lost].fill((byte) 0x55);
            if ((wanted >>> lost & 1) == 0) {
                shards[lost] = MemorySegment.NULL;
                expected[lost] = new byte[0];
            }
        }
        code.rebuild(shards, present, wanted);
        assertThat(Stripes.bytes(shards)).isDeepEqualTo(expected);
    }

    /** The shards are slices, so a write outside them would show in the comparison too. */
    @Property(tries = 200, seed = "2")
    void kernelsAgreeAtAnyLengthAndAlignment(
            @ForAll("schemes") Scheme scheme,
            @ForAll @IntRange(max = 40_000) int length,
            @ForAll boolean aligned,
            @ForAll long seed) {
        List<byte[][]> results = new ArrayList<>();
        for (KernelKind kind : KernelKind.values()) {
            Random random = new Random(seed);
            MemorySegment[] padded = Stripes.random(scheme, length + 128, random);
            new ReedSolomon(scheme, kind.load())
                    .encode(Arrays.stream(padded)
                            .map(shard -> shard.asSlice(aligned ? 64 : random.nextInt(64), length))
                            .toArray(MemorySegment[]::new));
            results.add(Stripes.bytes(padded));
        }
        assertThat(Arrays.deepEquals(results.get(0), results.get(1))).isTrue();
    }

    /** Encoding the identity gives the matrix. Stored data depends on it, so these bytes may never change. */
    @ParameterizedTest
    @EnumSource
    void parityIsPinned(KernelKind kind) {
        List<String> rows = List.of(
                "01010101010101010101010101010101",
                "0102030405060708090a0b0c0d0e0f10",
                "01294b401423084e06334642c5e45fb5",
                "014a2815410922074f4732c4435ee542");
        for (int data = 1; data <= Scheme.MAX_DATA; data++) {
            Scheme scheme = new Scheme(data, Scheme.MAX_PARITY);
            MemorySegment[] shards = Stripes.random(scheme, data, new Random(0));
            for (int i = 0; i < data; i++) {
                shards[i].fill((byte) 0).set(JAVA_BYTE, i, (byte) 1);
            }
            new ReedSolomon(scheme, kind.load()).encode(shards);
            for (int row = 0; row < rows.size(); row++) {
                assertThat(shards[data + row].toArray(JAVA_BYTE))
                        .isEqualTo(HexFormat.of().parseHex(rows.get(row), 0, 2 * data));
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void oneDataShardIsReplication(KernelKind kind) {
        Scheme scheme = new Scheme(1, Scheme.MAX_PARITY);
        MemorySegment[] shards = Stripes.random(scheme, 4092, new Random(0));
        byte[] data = shards[0].toArray(JAVA_BYTE);
        new ReedSolomon(scheme, kind.load()).encode(shards);
        assertThat(List.of(Stripes.bytes(shards)))
                .allSatisfy(shard -> assertThat(shard).isEqualTo(data));
    }

    @Test
    void refusesImpossibleMasks() {
        ReedSolomon code = new ReedSolomon(RS_4_2, KernelKind.VECTOR.load());
        MemorySegment[] shards = Stripes.random(RS_4_2, 8, new Random(0));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> code.rebuild(shards, 0b111000, 1))
                .withMessage("rs-4-2 needs 4 shards, but has 3");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> code.rebuild(shards, 0b1111, 1 << 6))
                .withMessage("rs-4-2 has exactly 6 shards");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> code.encode(Arrays.copyOf(shards, 5)))
                .withMessage("rs-4-2 has exactly 6 shards");
    }

    @Test
    void refusesSegmentsThatAKernelCouldNotSafelyWrite() {
        MemorySegment freed;
        try (Arena arena = Arena.ofConfined()) {
            freed = arena.allocate(8);
        }
        assertRefused(freed, "shard 5 is not live native memory");
        assertRefused(MemorySegment.ofArray(new byte[8]), "shard 5 is not live native memory");
        assertRefused(MemorySegment.NULL, "shard 5 has 0 bytes, not 8");
        assertRefused(Arena.ofAuto().allocate(8).asReadOnly(), "a shard to be written is read-only");
    }

    private static void assertRefused(MemorySegment lastShard, String message) {
        MemorySegment[] shards = Stripes.random(RS_4_2, 8, new Random(0));
        shards[5] = lastShard;
        ReedSolomon code = new ReedSolomon(RS_4_2, KernelKind.VECTOR.load());
        assertThatIllegalArgumentException()
                .isThrownBy(() -> code.encode(shards))
                .withMessage(message);
    }

    private static void erase(MemorySegment[] shards, int mask) {
        for (int i = 0; i < shards.length; i++) {
            if ((mask >>> i & 1) != 0) {
                shards[i].fill((byte) 0x55);
            }
        }
    }
}
