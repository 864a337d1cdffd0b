package io.tarn.metadata;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cluster.Cursor;
import io.tarn.cluster.Key;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Blob;
import io.tarn.metadata.proto.Branch;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Container;
import io.tarn.metadata.proto.Expired;
import io.tarn.metadata.proto.Hold;
import io.tarn.metadata.proto.Part;
import io.tarn.metadata.proto.Point;
import io.tarn.metadata.proto.Row;
import io.tarn.metadata.proto.Snapshot;
import io.tarn.metadata.proto.Totals;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/** Looks under the namespace's API, to count everything again from the rows themselves. */
public record Recount(Namespace namespace) {
    /** A step far smaller than the server takes, so that clients' commands land in the middle of chores. */
    public void runChores(int rows) {
        namespace.log.submit(Command.newBuilder().setRunChores(rows));
    }

    public void flatten(String bucket) {
        namespace.log.submit(
                Command.newBuilder().setFlatten(namespace.buckets().get(bucket).getBranch()));
    }

    /** The last step of a deletion whose checks saw the snapshot like this. */
    public void finishDeleting(Snapshot checked) {
        namespace.log.submit(Command.newBuilder()
                .setDeleteSnapshot(Command.DeleteSnapshot.newBuilder()
                        .setId(checked.getId())
                        .setTimesCited(checked.getTimesCited())));
    }

    /** The last step of a lifecycle pass that saw the bucket like this. */
    public void expire(Bucket judged, Expired expired) {
        namespace.keys().expire(judged, List.of(expired));
    }

    /** A restore that needs measuring, with something happening between that and its last step. */
    public void restore(String bucket, String snapshot, String prefix, Runnable meanwhile) {
        Command.Restore.Builder restore = Command.Restore.newBuilder()
                .setBucket(bucket)
                .setSnapshot(snapshot)
                .setPrefix(prefix);
        Snapshot from =
                namespace.log.submit(Command.newBuilder().setRestore(restore)).getMeasureFrom();
        restore.setMeasured(namespace.log.<Command.Measured>read(
                view -> new RestoreEffect(view, restore, from.getCreatedMillis()).measureFrom(from.getName())));
        meanwhile.run();
        namespace.log.submit(Command.newBuilder().setRestore(restore));
    }

    public int layersOf(String bucket) {
        return namespace.log.read(view -> Layers.of(view, Buckets.pointOf(view, bucket), Table.NOTHING)
                .points()
                .size());
    }

    public long liveBytes() {
        return namespace.containers().list(0, Integer.MAX_VALUE).stream()
                .mapToLong(Container::getLiveBytes)
                .sum();
    }

    /** The tables that have any row. */
    public List<String> tablesInUse() {
        return namespace.log.read(view -> Arrays.stream(Table.values())
                .filter(table -> !Records.keysUnder(view, table.all()).isEmpty())
                .map(Table::name)
                .toList());
    }

    /** Call with no chore waiting. */
    public void check() {
        namespace.log.read(view -> {
            checkReferences(view);
            checkContainers(view);
            checkHolds(view);
            checkTotals(view);
            return null;
        });
    }

    private static void checkReferences(View view) {
        Map<Long, Long> counted = new HashMap<>();
        int[] citations = {0};
        for (Table table : List.of(Table.CURRENT, Table.HISTORY)) {
            each(view, table, (key, value) -> {
                if (value.length > 0) {
                    Row row = View.parse(value, Row.parser());
                    counted.merge(row.getObject().getBlob(), 1L, Long::sum);
                    citations[0] += row.getObject().getInputsCount();
                    long observer =
                            Branches.observerFrom(view, Branches.get(view, Key.numberAt(key, 1)), row.getBorn());
                    assertThat(observer)
                            .as("the observer of %s", row)
                            .isBetween(1L, row.getDied() == 0 ? Long.MAX_VALUE : row.getDied() - 1);
                }
            });
        }
        Records.under(view, Table.PART.all(), Part.parser())
                .forEach(part -> counted.merge(part.getBlob(), 1L, Long::sum));
        Map<Long, Long> stored = new HashMap<>();
        each(view, Table.BLOB, (key, value) -> {
            Blob blob = View.parse(value, Blob.parser());
            stored.put(Key.numberAt(key, 1), blob.getReferences());
            blob.getPartsList().forEach(part -> counted.merge(part.getBlob(), 1L, Long::sum));
        });
        counted.remove(0L);
        assertThat(stored).as("references").isEqualTo(counted);
        assertThat(Records.keysUnder(view, Table.CITED.all())).hasSize(citations[0]);
    }

    private static void checkTotals(View view) {
        for (Bucket bucket : Records.under(view, Table.BUCKET.all(), Bucket.parser())) {
            assertThat(Branches.get(view, bucket.getBranch()).getTotals())
                    .as(bucket.getName())
                    .isEqualTo(count(view, Branches.head(bucket.getBranch())));
        }
        for (Snapshot snapshot : Records.under(view, Table.SNAPSHOT.all(), Snapshot.parser())) {
            assertThat(snapshot.getTotals()).as(snapshot.getName()).isEqualTo(count(view, snapshot.getPoint()));
        }
    }

    private static Totals count(View view, Point point) {
        Totals totals = Totals.getDefaultInstance();
        try (Walk rows = new Walk(view, point, Table.NOTHING, Layers.END)) {
            while (rows.next()) {
                totals = Rows.adjust(totals, rows.key(), null, rows.value());
            }
        }
        return totals;
    }

    private static void checkContainers(View view) {
        Map<Long, Long> counted = new HashMap<>();
        Map<List<Long>, Long> extents = new HashMap<>();
        each(
                view,
                Table.BLOB,
                (key, value) -> View.parse(value, Blob.parser())
                        .getExtentsList()
                        .forEach(extent -> {
                            counted.merge(extent.getContainer(), extent.getLength(), Long::sum);
                            assertThat(extents.put(
                                            List.of(extent.getContainer(), extent.getOffset()), Key.numberAt(key, 1)))
                                    .isNull();
                        }));
        Map<List<Long>, Long> placed = new HashMap<>();
        each(
                view,
                Table.PLACED,
                (key, value) -> placed.put(
                        List.of(Key.numberAt(key, 1), Key.numberAt(key, Table.SECOND)), Table.decode(value)));
        assertThat(placed).as("placed extents").isEqualTo(extents);
        Map<Long, Long> stored = new HashMap<>();
        Records.under(view, Table.CONTAINER.all(), Container.parser()).stream()
                .filter(container -> container.getLease() == 0 || container.getLiveBytes() != 0)
                .forEach(container -> stored.put(container.getId(), container.getLiveBytes()));
        assertThat(stored).as("live bytes").isEqualTo(counted);
    }

    private static void checkHolds(View view) {
        Map<Point, Hold> counted = new HashMap<>();
        for (Snapshot snapshot : Records.under(view, Table.SNAPSHOT.all(), Snapshot.parser())) {
            counted.put(
                    snapshot.getPoint(),
                    Hold.newBuilder().setSnapshot(snapshot.getId()).build());
        }
        for (Branch branch : Records.under(view, Table.BRANCH.all(), Branch.parser())) {
            for (Point base : Branches.bases(branch)) {
                Hold hold = counted.getOrDefault(base, Hold.getDefaultInstance());
                counted.put(
                        base,
                        hold.toBuilder().setChildren(hold.getChildren() + 1).build());
            }
        }
        Map<Point, Hold> stored = new HashMap<>();
        each(
                view,
                Table.HELD,
                (key, value) -> stored.put(
                        Branches.point(Key.numberAt(key, 1), Key.numberAt(key, Table.SECOND)),
                        View.parse(value, Hold.parser())));
        assertThat(stored).as("holds").isEqualTo(counted);
        each(view, Table.CHANGED, (key, _) -> {
            long epoch = Key.numberAt(key, Table.SECOND);
            Branch branch = Branches.get(view, Key.numberAt(key, 1));
            assertThat(Branches.observerFrom(view, branch, epoch))
                    .as("a change precedes an observer")
                    .isPositive();
            assertThat(Branches.heldBefore(view, branch.getId(), epoch))
                    .as("a change follows a held epoch")
                    .isPositive();
        });
    }

    private static void each(View view, Table table, BiConsumer<byte[], byte[]> action) {
        try (Cursor rows = view.scanPrefix(table.all())) {
            for (; rows.valid(); rows.next()) {
                action.accept(rows.key(), rows.value());
            }
        }
    }
}
