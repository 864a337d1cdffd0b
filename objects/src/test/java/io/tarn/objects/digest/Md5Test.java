package io.tarn.objects.digest;

import static io.tarn.objects.digest.CrcTest.randomBytes;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.LongFunction;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class Md5Test {
    @Test
    void padsEveryShortLength() throws Exception {
        for (int length = 0; length < 300; length++) {
            assertTrueMd5(size -> new LaneMd5(new Md5Batcher(1), () -> {}), length, length);
        }
    }

    @Property(tries = 100, seed = "1")
    void eachLaneMatchesTheScalarCode(
            @ForAll @IntRange(min = 1, max = 16) int streams, @ForAll @IntRange(max = 40) int blocks) {
        Random random = new Random(blocks);
        int shortest = blocks * ScalarMd5.BLOCK_BYTES;
        List<Md5Job> jobs = new ArrayList<>();
        List<int[]> expected = new ArrayList<>();
        for (int lane = 0; lane < Math.min(streams, VectorMd5.LANES); lane++) {
            ByteBuffer data = ByteBuffer.wrap(randomBytes(lane + shortest + lane * ScalarMd5.BLOCK_BYTES, random));
            int[] state = random.ints(4).toArray();
            jobs.add(new Md5Job(state.clone(), data.position(lane).order(LITTLE_ENDIAN)));
            ScalarMd5.hash(state, data.slice(lane, shortest).order(LITTLE_ENDIAN));
            expected.add(state);
        }
        VectorMd5.hash(jobs);
        for (int lane = 0; lane < jobs.size(); lane++) {
            assertThat(jobs.get(lane).state).isEqualTo(expected.get(lane));
            assertThat(jobs.get(lane).data.position()).isEqualTo(lane + shortest);
        }
    }

    /** Streams that were opened and never heard from again make the crowd, and must hold nobody up. */
    @Test
    void batchedUploadsGetTheirOwnMd5BesideStalledOnes() throws Exception {
        Md5Batcher batcher = new Md5Batcher(1);
        for (int stalled = 0; stalled < 10; stalled++) {
            batcher.streamOpened();
        }
        assertConcurrentUploads(size -> new LaneMd5(batcher, () -> {}));
    }

    @Test
    void uploadsGetTrueMd5WhateverSizeTheyAnnounce() throws Exception {
        try (Md5Lanes lanes = new Md5Lanes()) {
            assertConcurrentUploads(size -> lanes.open(size % 3 == 0 ? size : size % 3 == 1 ? -1 : 10));
        }
    }

    /** A third of the threads are interrupted, which may neither spoil their hash nor be forgotten. */
    private static void assertConcurrentUploads(LongFunction<Md5> open) throws Exception {
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            List<Future<Boolean>> uploads = new ArrayList<>();
            for (int i = 0; i < 40; i++) {
                int seed = i;
                uploads.add(threads.submit(() -> {
                    if (seed % 3 == 0) {
                        Thread.currentThread().interrupt();
                    }
                    assertTrueMd5(open, new Random(seed).nextInt(3_000_000), seed);
                    return Thread.interrupted();
                }));
            }
            for (int i = 0; i < uploads.size(); i++) {
                assertThat(uploads.get(i).get()).isEqualTo(i % 3 == 0);
            }
        }
    }

    private static void assertTrueMd5(LongFunction<Md5> open, int length, long seed) throws NoSuchAlgorithmException {
        Random random = new Random(seed);
        byte[] bytes = randomBytes(length, random);
        ByteBuffer data = seed % 4 == 0
                ? ByteBuffer.wrap(bytes).asReadOnlyBuffer()
                : ByteBuffer.allocateDirect(length).put(bytes);
        try (Md5 md5 = open.apply(length)) {
            for (int from = 0; from < length; from = data.limit()) {
                md5.update(data.limit(from + 1 + random.nextInt(length - from)).position(from));
                assertThat(data.position()).isEqualTo(from);
            }
            assertThat(md5.digest()).isEqualTo(MessageDigest.getInstance("MD5").digest(bytes));
        }
    }
}
