package io.tarn.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cluster.Cursor;
import io.tarn.cluster.Key;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Branch;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Citation;
import io.tarn.metadata.proto.Header;
import io.tarn.metadata.proto.Row;
import io.tarn.metadata.proto.Snapshot;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Links between objects and the snapshots that their {@code tarn-inputs} metadata names. */
final class Citations {
    /** An object that cites a snapshot, under the name of a bucket or snapshot in which it can be read. */
    record Citer(String bucket, String key, @Nullable String version) {}

    private static final String HEADER = "x-amz-meta-tarn-inputs";
    private static final int BORN_AT = Table.SECOND + Long.BYTES;
    private static final int KEY_AT = BORN_AT + Long.BYTES;

    private final View view;
    private @Nullable Map<Long, List<Bucket>> bucketsByFamily;

    Citations(View view) {
        this.view = view;
    }

    static List<String> names(List<Header> headers) {
        for (Header header : headers) {
            if (header.getName().equals(HEADER)) {
                return Arrays.stream(header.getValue().split(",", -1))
                        .map(String::strip)
                        .distinct()
                        .toList();
            }
        }
        return List.of();
    }

    static List<Citation> resolve(View view, List<Header> headers) {
        List<Citation> citations = new ArrayList<>();
        for (String name : names(headers)) {
            Snapshot snapshot = Snapshots.find(view, name);
            if (snapshot == null) {
                throw unknown(name);
            }
            citations.add(Citation.newBuilder()
                    .setSnapshotId(snapshot.getId())
                    .setName(name)
                    .setBucketId(snapshot.getBucketId())
                    .setOrigin(snapshot.getOrigin())
                    .build());
        }
        return citations;
    }

    static void checkNotDeleted(View view, List<Citation> citations) {
        for (Citation citation : citations) {
            if (Snapshots.find(view, citation.getSnapshotId()) == null) {
                throw unknown(citation.getName());
            }
        }
    }

    private static StoreException unknown(String name) {
        return new StoreException(
                Reason.INVALID_ARGUMENT,
                "The metadata tarn-inputs names \"" + name + "\", which is not an existing snapshot (BUCKET"
                        + Names.SNAPSHOT_MARK + "NAME).");
    }

    /** Every snapshot that a stored row cites, deleted ones too. */
    List<Citation> cited() {
        List<Citation> cited = new ArrayList<>();
        try (Cursor entries = view.scanPrefix(Table.CITED.all())) {
            while (entries.valid()) {
                long id = Key.numberAt(entries.key(), 1);
                rowOf(entries.key()).getObject().getInputsList().stream()
                        .filter(input -> input.getSnapshotId() == id)
                        .forEach(cited::add);
                entries.seek(Table.CITED.row(id + 1));
            }
        }
        return cited;
    }

    /** Each live object that cites it; and each other row that does, under the oldest snapshot that keeps it. */
    List<Citer> citers(long snapshot, int limit) {
        Set<Citer> citers = new LinkedHashSet<>();
        try (Cursor entries = view.scanPrefix(Table.CITED.row(snapshot))) {
            for (; entries.valid() && citers.size() < limit; entries.next()) {
                Branch branch = Branches.get(view, Key.numberAt(entries.key(), Table.SECOND));
                byte[] rowKey = Key.tailAt(entries.key(), KEY_AT);
                Row row = rowOf(entries.key());
                String key = new String(VersionKeys.keyOf(rowKey), UTF_8);
                String version = VersionKeys.isOne(rowKey) ? Keys.versionOf(row.getObject()) : null;
                namesSeeing(branch, rowKey, row).forEach(name -> citers.add(new Citer(name, key, version)));
            }
        }
        return citers.stream().limit(limit).toList();
    }

    private Row rowOf(byte[] entry) {
        Rows rows = new Rows(Key.numberAt(entry, Table.SECOND), Key.tailAt(entry, KEY_AT));
        return Objects.requireNonNull(rows.seenBy(view, Key.numberAt(entry, BORN_AT)));
    }

    /** None for a row that is only waiting to be swept. */
    private List<String> namesSeeing(Branch branch, byte[] key, Row row) {
        Predicate<String> sees = name -> row.getObject().equals(Rows.find(view, Buckets.pointOf(view, name), key));
        List<String> family = family(branch).stream().map(Bucket::getName).toList();
        List<String> live = family.stream().filter(sees).toList();
        if (!live.isEmpty()) {
            return live;
        }
        boolean inherited = false;
        for (long epoch = Branches.observerFrom(view, branch, row.getBorn());
                epoch != 0 && (row.getDied() == 0 || epoch < row.getDied());
                epoch = Branches.observerFrom(view, branch, epoch + 1)) {
            Snapshot keeper = Snapshots.find(
                    view,
                    Branches.hold(view, Branches.point(branch.getId(), epoch)).getSnapshot());
            if (keeper != null && !Snapshots.isPrivate(keeper.getName())) {
                return List.of(keeper.getName());
            }
            inherited = true;
        }
        if (!inherited) {
            return List.of();
        }
        return family.stream()
                .flatMap(bucket -> Snapshots.named(view, bucket + Names.SNAPSHOT_MARK, Integer.MAX_VALUE).stream())
                .map(Snapshot::getName)
                .filter(sees)
                .limit(1)
                .toList();
    }

    private List<Bucket> family(Branch branch) {
        if (bucketsByFamily == null) {
            bucketsByFamily = Records.under(view, Table.BUCKET.all(), Bucket.parser()).stream()
                    .collect(Collectors.groupingBy(
                            bucket -> Branches.get(view, bucket.getBranch()).getFamily()));
        }
        return bucketsByFamily.getOrDefault(branch.getFamily(), List.of());
    }
}
