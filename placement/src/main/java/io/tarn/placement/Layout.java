package io.tarn.placement;

import io.tarn.ec.Scheme;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;

/**
 * One arrangement of a container's bytes in shard files. Pages are dealt to the data shards a cell at a time. One cell
 * of each is a <em>stripe</em>, and the pages at one file offset in all shards are a <em>row</em>, which shares parity.
 *
 * @param generations tell each shard from those that had its place before, or will have
 * @param nodes the node that holds each shard, data shards first
 */
record Layout(long container, List<Integer> generations, Scheme scheme, int cellPages, List<Integer> nodes) {
    /** 64 KiB: most small reads touch one node, and a stripe stays in the processor's cache while it is encoded. */
    static final int CELL_PAGES = 16;

    /** Numbers from here on stand for a cold target. It holds a container's pages in order, as one shard. */
    static final int FIRST_COLD_NODE = 1 << 30;

    Layout {
        generations = List.copyOf(generations);
        nodes = List.copyOf(nodes);
        if (cellPages < 1 || nodes.size() != scheme.shards() || generations.size() != nodes.size()) {
            throw new IllegalArgumentException(
                    "%s with cells of %d pages on nodes %s".formatted(scheme, cellPages, nodes));
        }
    }

    Layout(long container, int generation, Scheme scheme, int cellPages, List<Integer> nodes) {
        this(container, Collections.nCopies(nodes.size(), generation), scheme, cellPages, nodes);
    }

    static Layout cold(long container, int node) {
        return new Layout(container, 0, new Scheme(1, 0), 1, List.of(node));
    }

    static boolean isCold(int node) {
        return node >= FIRST_COLD_NODE;
    }

    boolean isCold() {
        return isCold(nodes.getFirst());
    }

    /** Tells this layout from the container's earlier and later ones. */
    int generation() {
        return Collections.max(generations);
    }

    static int fullStripeBytes(Scheme scheme) {
        return scheme.data() * CELL_PAGES * Page.PAYLOAD_BYTES;
    }

    int shards() {
        return nodes.size();
    }

    ShardId shard(int index) {
        return new ShardId(container, generations.get(index), index);
    }

    boolean has(ShardId shard) {
        return shard.index() < shards() && shard(shard.index()).equals(shard);
    }

    int[] salts(UUID store) {
        return IntStream.range(0, shards())
                .map(index -> Page.salt(store, shard(index)))
                .toArray();
    }

    int stripeBytes() {
        return scheme.data() * cellPages * Page.PAYLOAD_BYTES;
    }

    /** The rows that hold the first {@code length} bytes, padded to a whole stripe. */
    long rows(long length) {
        return Math.ceilDiv(length, stripeBytes()) * cellPages;
    }

    long shardBytes(long length) {
        return rows(length) * Page.BYTES;
    }

    long bytesOnDisk(long length) {
        return shardBytes(length) * shards();
    }

    int shardOf(long page) {
        return (int) (page / cellPages % scheme.data());
    }

    long rowOf(long page) {
        return page / ((long) cellPages * scheme.data()) * cellPages + page % cellPages;
    }

    /** How many pages, from this one on, lie next to each other in one shard file. */
    int adjacentPages(long page) {
        return scheme.data() == 1 ? Integer.MAX_VALUE : cellPages - (int) (page % cellPages);
    }
}
