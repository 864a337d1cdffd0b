package io.tarn.placement;

import io.tarn.placement.Topology.Entry;
import io.tarn.placement.stored.NodeUsage;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Looks for damage on one of this process's nodes, and reports it to the manager. The <em>audit</em> compares the sizes
 * of the files with their records. The <em>scrub</em> reads every page, and keeps its place in the manager. A node that
 * has lost its identity has all its shards reported without a look.
 *
 * <p>Not thread-safe.
 */
final class Scrubber {
    private static final Logger LOG = LoggerFactory.getLogger(Scrubber.class);

    /** What one audit looks at, unless it finds damage. With 1,000 nodes, the leader lists 17,000 a second. */
    private static final int AUDITED_AT_ONCE = 1000;

    /** The scrub records its progress after this many shards: a few GiB. */
    private static final int SCRUBBED_AT_ONCE = 64;

    private final Workshop shop;
    private final ContainerManager manager;
    private final int node;
    private final Duration scrubEvery;

    /** Damaged files as the last pass found them. One that changes size may have been put back, and is worth another repair. */
    private Map<ShardId, Long> lastLengths = Map.of();

    private Map<ShardId, Long> lengths = new HashMap<>();

    private final Deque<ShardCheck> checks = new ArrayDeque<>();
    private long auditAt;
    private NodeUsage progress;
    private OptionalLong afterChecks = OptionalLong.empty();

    Scrubber(Workshop shop, Entry node, Duration scrubEvery) {
        this.shop = shop;
        this.manager = shop.manager();
        this.node = node.number();
        this.progress = node.status().getUsage();
        this.scrubEvery = scrubEvery;
    }

    /** Returns false if the folder does not work, which heartbeats report. */
    boolean inspect() {
        try {
            if (shop.nodes().ask(node, () -> shop.nodes().inspect(node)) != Folder.Health.SOUND) {
                long shards;
                do shards = suspectAll();
                while (!shop.nodes().ask(node, () -> shop.nodes().folder(node).rebuilt()));
                if (shards > 0)
                    LOG.warn("Node {} was lost or damaged, and its {} shards will be rebuilt", node, shards);
            }
            return true;
        } catch (IOException | IllegalStateException _) {
            return false;
        }
    }

    private long suspectAll() {
        long shards = 0;
        for (long first = 0; ; ) {
            List<ContainerState> states = manager.list(node, first, AUDITED_AT_ONCE);
            if (states.isEmpty()) return shards;
            manager.suspect(states.stream().map(this::shardOf).toList());
            shards += states.size();
            first = states.getLast().id() + 1;
        }
    }

    private int indexIn(ContainerState state) {
        return state.layout().nodes().indexOf(node);
    }

    private ShardId shardOf(ContainerState state) {
        return state.layout().shard(indexIn(state));
    }

    void audit() {
        if (!inspect()) return;
        try {
            List<ShardId> found;
            do {
                List<ContainerState> states = manager.list(node, auditAt, AUDITED_AT_ONCE);
                found = new ArrayList<>();
                for (ContainerState state : states) {
                    if (state.isSealed() && hasNews(state)) found.add(shardOf(state));
                }
                manager.suspect(found);
                auditAt = states.size() < AUDITED_AT_ONCE ? 0 : states.getLast().id() + 1;
            } while (auditAt != 0 && !found.isEmpty());
            if (auditAt == 0) {
                lastLengths = lengths;
                lengths = new HashMap<>();
            }
        } catch (IOException e) {
            shop.nodes().failed(node, e);
        }
    }

    private boolean hasNews(ContainerState state) throws IOException {
        ShardId shard = shardOf(state);
        Folder folder = shop.nodes().folder(node);
        long expected = state.layout().shardBytes(state.length());
        long length = shop.nodes().ask(node, () -> {
            long found = folder.length(shard);
            // The node was away when the container was sealed.
            if (found > expected) folder.truncate(shard, expected);
            return found;
        });
        boolean known = Shards.has(state.damage().getShards(), shard.index());
        if (!known && Math.max(length, 0) >= expected) return false;
        lengths.put(shard, length);
        return !known || (state.damage().getGivenUp() && !Objects.equals(lastLengths.get(shard), length));
    }

    boolean isScrubDue() {
        return progress.hasScrubAt()
                || Math.abs(System.currentTimeMillis() - progress.getScrubBeganMillis()) >= scrubEvery.toMillis();
    }

    /** Reads a slice. */
    void scrub() {
        if (!progress.hasScrubAt()) progress = manager.scrubbed(node, OptionalLong.of(0));
        if (checks.isEmpty()) {
            List<ContainerState> states = manager.list(node, progress.getScrubAt(), SCRUBBED_AT_ONCE);
            afterChecks = states.size() < SCRUBBED_AT_ONCE
                    ? OptionalLong.empty()
                    : OptionalLong.of(states.getLast().id() + 1);
            for (ContainerState state : states)
                checks.add(new ShardCheck(shop, state.layout(), indexIn(state), state.length()));
        } else if (!checks.getFirst().step()) {
            ShardCheck done = checks.removeFirst();
            if (!done.isSound()) manager.suspect(List.of(done.shard()));
        }
        if (checks.isEmpty()) progress = manager.scrubbed(node, afterChecks);
    }
}
