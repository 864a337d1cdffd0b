package io.tarn.placement;

import io.tarn.placement.stored.ColdTarget;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The cold target as a node, so that its shards are checked like any others. They are only ever written whole.
 *
 * <p>After a read has failed, others fail at once, but for one a second that finds out whether it is back. So a store
 * that hangs holds up few requests, and none for long.
 */
final class ColdNode implements Node {
    private static final Logger LOG = LoggerFactory.getLogger(ColdNode.class);

    /** Of the objects' names and of the pages in them. */
    private static final String VERSION = "v1";

    private static final long RETRY_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long PROBE_NANOS = Duration.ofSeconds(10).toNanos();

    /** No container has this id. */
    private static final ShardId ABSENT = new ShardId(0, 0, 0);

    private interface Query<T> {
        T ask(ColdStore store, ColdTarget target) throws IOException;
    }

    private final UUID storeId;
    private final Supplier<Topology> topology;
    private final AtomicLong askedAt = new AtomicLong(System.nanoTime() - PROBE_NANOS);
    private volatile @Nullable Supplier<ColdStore> store;
    private volatile String problem = "";

    ColdNode(UUID storeId, Supplier<Topology> topology) {
        this.storeId = storeId;
        this.topology = topology;
    }

    void connect(Supplier<ColdStore> store) {
        this.store = store;
    }

    /** Returns why the last read failed, or an empty text. Starts one in the background if there has been none lately. */
    String watch() {
        Topology.Entry cold = topology.get().cold();
        if (store == null || cold == null || !(cold.isMember() || holdsAnything(cold))) return "";
        if (takeTurn(problem.isEmpty() ? PROBE_NANOS : RETRY_NANOS)) {
            Thread.startVirtualThread(() -> {
                try {
                    attempt((far, target) -> far.get(target, name(ABSENT), 0, 1));
                } catch (IOException e) {
                    LOG.debug("The cold tier is still out of reach", e);
                }
            });
        }
        return problem;
    }

    static boolean holdsAnything(Topology.Entry cold) {
        return cold.status().getUsage().getShards() + cold.status().getUsage().getGarbageFiles() > 0;
    }

    private boolean takeTurn(long everyNanos) {
        long last = askedAt.get();
        return System.nanoTime() - last >= everyNanos && askedAt.compareAndSet(last, System.nanoTime());
    }

    private <T> T ask(Query<T> query) throws IOException {
        String known = problem;
        if (!known.isEmpty() && !takeTurn(RETRY_NANOS)) throw new Unreachable(known);
        return attempt(query);
    }

    private <T> T attempt(Query<T> query) throws IOException {
        ColdStore far = store();
        try {
            T answer = query.ask(far, target());
            if (!problem.isEmpty()) LOG.info("The cold tier answers again");
            problem = "";
            return answer;
        } catch (IOException e) {
            if (problem.isEmpty()) LOG.warn("The cold tier is out of reach: {}", e.getMessage());
            askedAt.set(System.nanoTime());
            problem = String.valueOf(e.getMessage());
            throw new Unreachable(String.valueOf(e.getMessage()));
        }
    }

    private ColdStore store() throws Unreachable {
        Supplier<ColdStore> far = store;
        if (far == null) throw new Unreachable("this process is still starting");
        return far.get();
    }

    private ColdTarget target() {
        return topology.get().policy().getCold();
    }

    /** Stores that share a bucket have different ids. */
    private String name(ShardId shard) {
        return storeId + "/" + VERSION + "/" + shard.fileName();
    }

    byte[] get(ShardId shard, long position, int length) throws IOException {
        return ask((far, target) -> far.get(target, name(shard), position, length));
    }

    /** A store that refuses writes may still serve reads, so a failure only brings the next probe forward. */
    void put(ShardId shard, long length, Supplier<InputStream> pages) throws IOException {
        try {
            store().put(target(), name(shard), length, pages);
        } catch (IOException e) {
            askedAt.set(System.nanoTime() - PROBE_NANOS);
            throw e;
        }
    }

    void delete(ShardId shard) throws IOException {
        store().delete(target(), name(shard));
    }

    @Override
    public void read(ShardId shard, long position, ByteBuffer into) throws IOException {
        into.put(get(shard, position, into.remaining()));
    }

    @Override
    public long length(ShardId shard) throws IOException {
        return ask((far, target) -> far.length(target, name(shard)));
    }

    @Override
    public Writer open(ShardId shard) throws IOException {
        throw new Refused("a shard in the cold tier cannot be changed");
    }

    /** Only sealed containers come here, so no shard is too long. */
    @Override
    public void truncate(ShardId shard, long length) {}
}
