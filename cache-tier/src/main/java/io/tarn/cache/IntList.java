package io.tarn.cache;

import java.lang.foreign.Arena;
import java.util.Arrays;

/** A list of ints in blocks outside the heap, which holds only the blocks' numbers. For one thread. */
final class IntList {
    private static final int BLOCK_INTS = 256;

    /** The blocks that lists share. A free one starts with the number of the next. */
    static final class Pool {
        private static final int NONE = -1;

        private final NativeInts ints;
        private int blockCount;
        private int firstFree = NONE;

        Pool(Arena arena) {
            ints = new NativeInts(arena);
        }

        private int take() {
            int block = firstFree;
            if (block == NONE) {
                block = blockCount++;
                ints.growTo(start(blockCount));
            } else {
                firstFree = ints.get(start(block));
            }
            return block;
        }

        private void giveBack(int block) {
            ints.set(start(block), firstFree);
            firstFree = block;
        }
    }

    private final Pool pool;
    private int[] blocks = new int[1];
    private int size;

    IntList(Pool pool) {
        this.pool = pool;
    }

    int size() {
        return size;
    }

    int get(int index) {
        return pool.ints.get(at(index));
    }

    void add(int value) {
        if (size % BLOCK_INTS == 0) {
            int used = size / BLOCK_INTS;
            if (used == blocks.length) blocks = Arrays.copyOf(blocks, 2 * used);
            blocks[used] = pool.take();
        }
        pool.ints.set(at(size++), value);
    }

    /** Nothing else gives the blocks back. */
    void clear() {
        for (int i = 0; i < Math.ceilDiv(size, BLOCK_INTS); i++) pool.giveBack(blocks[i]);
        size = 0;
    }

    private long at(int index) {
        return start(blocks[index / BLOCK_INTS]) + index % BLOCK_INTS;
    }

    private static long start(int block) {
        return (long) block * BLOCK_INTS;
    }
}
