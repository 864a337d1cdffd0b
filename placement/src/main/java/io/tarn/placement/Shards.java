package io.tarn.placement;

/** Sets of one layout's shards, as the bits of an int. */
final class Shards {
    private Shards() {}

    static int all(Layout layout) {
        return (1 << layout.shards()) - 1;
    }

    static boolean has(int set, int shard) {
        return (set >> shard & 1) != 0;
    }

    /** The lowest of the set, at most this many. */
    static int first(int set, int count) {
        int rest = set;
        for (int i = 0; i < count; i++) rest &= rest - 1;
        return set & ~rest;
    }

    static int[] in(int set) {
        int[] shards = new int[Integer.bitCount(set)];
        for (int i = 0, rest = set; rest != 0; rest &= rest - 1) shards[i++] = Integer.numberOfTrailingZeros(rest);
        return shards;
    }
}
