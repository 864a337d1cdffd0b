package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.placement.stored.Damage;
import io.tarn.placement.stored.Order;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes shards of a sealed container whole, in the same scheme: a fresh shard gets a new file with every page, copied or
 * rebuilt, and a kept one has its unsound pages rewritten in place. In place it writes only what it has rebuilt from
 * sound pages, over what is unsound already, so stopping at any point does no harm. Rows with too few sound pages are
 * left untouched: a disk that comes back may yet complete them.
 */
final class Mending implements Job {
    private static final Logger LOG = LoggerFactory.getLogger(Mending.class);

    private final Workshop shop;
    private final ContainerState state;
    private final Codec.Coded source;
    private final Codec.Coded target;
    private final int fresh;
    private final int away;

    /** The shards to make whole. Others are read only as far as these need them. */
    private final int wanted;

    private final Map<Integer, Node.Writer> files = new ConcurrentHashMap<>();
    private @Nullable StoreException refusal;
    private int refused;
    private int silent;
    private long nextRow;
    private long mendedPages;
    private long lostRows;

    Mending(Workshop shop, Order order, Layout target) {
        this.shop = shop;
        this.state = new ContainerState(order.getContainer());
        this.source = shop.codec().of(state.layout());
        this.target = shop.codec().of(target);
        this.fresh = order.getFreshShards();
        this.away = order.getAwayShards();
        int suspects = state.damage().getAnywhere()
                ? Shards.all(target)
                : state.damage().getShards();
        this.wanted = fresh | (suspects & ~away);
    }

    @Override
    public boolean step() {
        Layout layout = target.layout;
        if (nextRow == 0) {
            // This also makes the nodes let go of files that were deleted from outside but are still open and readable.
            for (int shard : Shards.in(wanted & ~fresh))
                attempt(shard, node -> node.truncate(layout.shard(shard), layout.shardBytes(state.length())));
        }
        int count = (int) Math.min(
                layout.rows(state.length()) - nextRow,
                SLICE_BYTES / Page.BYTES / layout.scheme().data());
        if (count > 0) {
            mendRows(count);
            nextRow += count;
            return true;
        }
        files.forEach((shard, file) -> attempt(shard, _ -> file.sync()));
        if ((wanted & ~fresh & silent) != 0) refusal = new StoreException(Reason.UNAVAILABLE, "A node did not answer");
        if (mendedPages > 0 && refusal == null) LOG.info("Repaired {} pages of container {}", mendedPages, state.id());
        if (lostRows > 0 && !state.damage().getBeyondRepair())
            LOG.error(
                    "Container {} has {} rows of pages with more damage than parity can repair", state.id(), lostRows);
        return false;
    }

    private void mendRows(int count) {
        try (Rows rows = new Rows(source, nextRow, count, shop.buffers())) {
            int unsound = load(rows, wanted & ~away & ~silent);
            int sound = Integer.bitCount(wanted & ~away & ~silent & ~unsound);
            for (int others = Shards.all(source.layout) & ~wanted & ~away; others != 0; ) {
                if (Arrays.stream(Shards.in(wanted)).allMatch(rows::canSupply)) break;
                int wave =
                        Shards.first(others, Math.max(1, source.layout.scheme().data() - sound));
                unsound |= load(rows, wave & ~silent);
                sound += Integer.bitCount(wave & ~silent & ~unsound);
                others &= ~wave;
            }
            if ((unsound | fresh) == 0) return;
            rows.rebuild(unsound | fresh);
            int[] needed = Shards.in(wanted);
            for (int row = 0; row < count; row++) {
                int at = row;
                if (!rows.canRebuild(row) && Arrays.stream(needed).anyMatch(shard -> !rows.isSound(shard, at)))
                    lostRows++;
            }
            // What a node that did not answer may have is not lost.
            if (lostRows > 0 && silent != 0) throw new StoreException(Reason.UNAVAILABLE, "Too few nodes answer");
            for (int shard : Shards.in(unsound & ~fresh)) writeRebuilt(rows, shard);
            if (lostRows == 0) for (int shard : Shards.in(fresh)) writeAll(rows, shard);
        }
    }

    /** Reads these shards side by side, and returns those whose node answered with a page that is missing or unsound. */
    private int load(Rows rows, int shards) {
        Map<Integer, Integer> filled = new ConcurrentHashMap<>();
        AtomicInteger reading = new AtomicInteger();
        AtomicBoolean over = new AtomicBoolean();
        Nodes.await(CompletableFuture.allOf(Arrays.stream(Shards.in(shards))
                .mapToObj(shard -> shop.nodes()
                        .onDisk(source.layout.nodes().get(shard), node -> {
                            ByteBuffer pages = rows.pages(shard, 0, rows.count());
                            reading.incrementAndGet();
                            try {
                                if (over.get()) return;
                                node.read(source.layout.shard(shard), rows.position(0), pages);
                                filled.put(shard, pages.position() / Page.BYTES);
                            } catch (IOException | UncheckedIOException e) {
                                if (!(e instanceof Node.Unreachable)) filled.put(shard, 0);
                            } finally {
                                reading.decrementAndGet();
                            }
                        })
                        .exceptionally(_ -> null))
                .toArray(CompletableFuture<?>[]::new)));
        over.set(true);
        if (reading.get() > 0) {
            rows.abandon();
            throw new StoreException(Reason.UNAVAILABLE, "A disk does not answer");
        }
        int unsound = 0;
        for (int shard : Shards.in(shards)) {
            Integer pages = filled.get(shard);
            if (pages == null) silent |= 1 << shard;
            else if (!rows.check(shard, pages)) unsound |= 1 << shard;
        }
        return unsound;
    }

    private void writeAll(Rows rows, int shard) {
        ByteBuffer pages = rows.pages(shard, 0, rows.count());
        // The checksum is carried over and not made again, so it still vouches for the bytes that were read.
        int resalt = source.salts[shard] ^ target.salts[shard];
        for (int at = Page.PAYLOAD_BYTES; at < pages.limit(); at += Page.BYTES)
            pages.putInt(at, pages.getInt(at) ^ resalt);
        write(shard, rows.position(0), pages);
    }

    private void writeRebuilt(Rows rows, int shard) {
        int row = 0;
        while (row < rows.count()) {
            int end = row;
            while (end < rows.count() && !rows.isSound(shard, end) && rows.canRebuild(end)) end++;
            if (end > row) write(shard, rows.position(row), rows.pages(shard, row, end - row));
            mendedPages += end - row;
            row = end + 1;
        }
    }

    private void write(int shard, long position, ByteBuffer pages) {
        shop.space().admitTo(target.layout.nodes().get(shard), pages.remaining());
        if (!files.containsKey(shard) && !Shards.has(refused, shard)) open(shard);
        attempt(shard, _ -> Objects.requireNonNull(files.get(shard)).write(position, pages));
    }

    /** Not on the disk's threads, where a wait for the manager would look like a hung disk. */
    private void open(int shard) {
        try {
            files.put(shard, shop.nodes().get(target.layout.nodes().get(shard)).open(target.layout.shard(shard)));
        } catch (IOException e) {
            refused |= 1 << shard;
            refusal = new StoreException(Reason.UNAVAILABLE, "A storage node failed: " + e.getMessage());
        }
    }

    /** One node that cannot be written must not keep the others from being repaired. */
    private void attempt(int shard, Nodes.DiskCall call) {
        if (Shards.has(refused, shard)) return;
        try {
            Nodes.await(shop.nodes().onDisk(target.layout.nodes().get(shard), call));
        } catch (StoreException e) {
            refused |= 1 << shard;
            refusal = e;
        }
    }

    /** Whether the fresh shards have all their pages, and are synced. */
    boolean isWhole() {
        return lostRows == 0 && (refused & fresh) == 0;
    }

    /** Why some node could not be written, if so. */
    Optional<StoreException> refusal() {
        return Optional.ofNullable(refusal);
    }

    /** What is still wrong with the present layout. */
    Damage damageLeft() {
        Damage.Builder left = state.damage().toBuilder();
        if (lostRows > 0)
            return left.setAnywhere(true).setBeyondRepair(true).setGivenUp(true).build();
        int mended = wanted & ~fresh & ~silent;
        return left.setShards((left.getShards() & ~mended) | (refused & ~fresh))
                .setAnywhere(left.getAnywhere() && (silent & ~fresh) != 0)
                .setBeyondRepair(false)
                .setGivenUp(false)
                .build();
    }

    @Override
    public void close() {
        files.forEach((shard, file) -> LayoutWriter.close(target.layout.shard(shard), file));
    }
}
