package io.tarn.placement;

import io.tarn.cluster.Cursor;
import io.tarn.cluster.Key;
import io.tarn.cluster.View;
import io.tarn.placement.stored.ContainerRecord;
import io.tarn.placement.stored.Garbage;
import io.tarn.placement.stored.NodeRecord;
import io.tarn.placement.stored.NodeUsage;
import io.tarn.placement.stored.Service;
import io.tarn.placement.stored.TierPolicy;
import io.tarn.placement.stored.Totals;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;

/**
 * The container manager's rows, and how to read them.
 *
 * <pre>
 * container  id                      -> ContainerRecord
 * placed     node | container        -> nothing, for each shard that readers use
 * totals                             -> Totals
 * node       node                    -> NodeRecord
 * usage      node                    -> NodeUsage
 * garbage    node | change | file    -> Garbage
 * journal    change mod JOURNAL_ROWS -> container: how the planner learns of changes without a scan
 * unplaced   id mod UNPLACED_ROWS    -> container: retired before its writer had placed it
 * policy                             -> TierPolicy
 * </pre>
 */
final class Tables {
    /** A planner that falls further behind goes through all containers instead. */
    static final int JOURNAL_ROWS = 1 << 16;

    /** A row lasts until another unknown container is retired into it, which takes a crash or a lost lease each. */
    private static final int UNPLACED_ROWS = 1 << 16;

    static final int CONTAINERS = 1;
    static final int PLACED = 2;
    static final int TOTALS = 3;
    static final int NODES = 4;
    static final int USAGE = 5;
    static final int GARBAGE = 6;
    static final int JOURNAL = 7;
    private static final int UNPLACED = 8;
    static final int POLICY = 9;

    private static final TierPolicy DEFAULT_POLICY = TierPolicy.newBuilder()
            .setFastAgeSeconds(Duration.ofDays(7).toSeconds())
            .setFastIdleSeconds(Duration.ofDays(1).toSeconds())
            .setFastFillPercent(80)
            .setHotReads(2)
            .build();
    private static final int VERSION = 1;

    private Tables() {}

    static byte[] key(int table, long... parts) {
        Key key = Key.in(table);
        for (long part : parts) key.number(part);
        return key.bytes();
    }

    static byte[] key(Garbage file) {
        return key(
                GARBAGE, file.getNode(), file.getChange(), file.getContainer(), file.getGeneration(), file.getIndex());
    }

    static byte[] unplacedKey(long container) {
        return key(UNPLACED, container % UNPLACED_ROWS);
    }

    static Totals totals(View view) {
        Totals totals = view.get(key(TOTALS), Totals.parser());
        if (totals == null) return Totals.newBuilder().setVersion(VERSION).build();
        if (totals.getVersion() != VERSION) {
            throw new IllegalStateException(
                    "the container records have format version %d, but this release reads version %d"
                            .formatted(totals.getVersion(), VERSION));
        }
        return totals;
    }

    static Optional<ContainerState> container(View view, long id) {
        return Optional.ofNullable(view.get(key(CONTAINERS, id), ContainerRecord.parser()))
                .map(ContainerState::new);
    }

    /** In order of id: those with a shard on the node, or all if it is 0. */
    static List<ContainerState> containers(View view, int node, long first, int limit) {
        if (node == 0) {
            return rows(
                    view,
                    key(CONTAINERS, first),
                    key(CONTAINERS + 1),
                    limit,
                    row -> new ContainerState(row.value(ContainerRecord.parser())));
        }
        return rows(
                view,
                key(PLACED, node, first),
                key(PLACED, node + 1L),
                limit,
                row -> container(view, Key.numberAt(row.key(), 1 + Long.BYTES)).orElseThrow());
    }

    static long changedContainer(View view, long change) {
        return Key.numberAt(Objects.requireNonNull(view.get(key(JOURNAL, change % JOURNAL_ROWS))), 1);
    }

    static TierPolicy policy(View view) {
        return Objects.requireNonNullElse(view.get(key(POLICY), TierPolicy.parser()), DEFAULT_POLICY);
    }

    /** An unknown node counts as forgotten, and so does a former cold target. */
    static NodeRecord node(View view, int number) {
        if (Layout.isCold(number) && number == policy(view).getCold().getNode()) {
            return NodeRecord.newBuilder()
                    .setNumber(number)
                    .setService(policy(view).getCold().getClosing() ? Service.DRAINING : Service.IN_SERVICE)
                    .build();
        }
        NodeRecord node = view.get(key(NODES, number), NodeRecord.parser());
        return node != null
                ? node
                : NodeRecord.newBuilder().setService(Service.FORGOTTEN).build();
    }

    /** Forgotten ones too. */
    static List<NodeRecord> nodes(View view) {
        return rows(view, key(NODES), key(NODES + 1), Integer.MAX_VALUE, row -> row.value(NodeRecord.parser()));
    }

    static NodeUsage usage(View view, int node) {
        return Objects.requireNonNullElse(
                view.get(key(USAGE, node), NodeUsage.parser()), NodeUsage.getDefaultInstance());
    }

    /** The node's garbage from this change or before. */
    static List<Garbage> garbage(View view, int node, long lastChange, int limit) {
        return rows(
                view,
                key(GARBAGE, node),
                key(GARBAGE, node, lastChange + 1),
                limit,
                row -> row.value(Garbage.parser()));
    }

    private static <T> List<T> rows(View view, byte[] from, byte[] to, int limit, Function<Cursor, T> read) {
        List<T> values = new ArrayList<>();
        try (Cursor rows = view.scan(from, to)) {
            for (; rows.valid() && values.size() < limit; rows.next()) values.add(read.apply(rows));
        }
        return values;
    }
}
