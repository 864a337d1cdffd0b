package io.tarn.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cluster.View;
import io.tarn.metadata.proto.Citation;
import io.tarn.metadata.proto.Origin;
import io.tarn.metadata.proto.Point;
import io.tarn.metadata.proto.Snapshot;
import io.tarn.metadata.proto.StoredObject;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What an object was made from, and what was made from a snapshot or a key. Both follow clones and restores. */
public final class Lineage {
    /**
     * A cited snapshot.
     *
     * @param deleted by force; a snapshot that has this name now is another one
     * @param origins the clones and restores behind its content, newest first
     */
    public record Input(String snapshot, boolean deleted, List<Origin> origins) {}

    /**
     * An object that cites {@code input}.
     *
     * @param bucket a live bucket that has it, or else a snapshot that keeps it
     * @param keyState for a question about a key: how that key stood in the input
     * @param version set if it is a noncurrent version
     */
    public record Use(
            String bucket,
            String key,
            String input,
            @Nullable KeyState keyState,
            @Nullable String version) {}

    public enum KeyState {
        /** The same bytes as the key that was asked about. */
        SAME,
        /** Other bytes, or the key that was asked about has been deleted. */
        OTHER_VERSION,
        /** The input was deleted by force, so whether it had the key is not known. */
        UNKNOWN
    }

    private final Log log;

    Lineage(Log log) {
        this.log = log;
    }

    public List<Input> inputsOf(String bucket, String key) {
        return log.read(view -> Keys.require(view, bucket, key).getInputsList().stream()
                .map(input -> new Input(
                        input.getName(),
                        Snapshots.find(view, input.getSnapshotId()) == null,
                        origins(view, input.getOrigin())))
                .toList());
    }

    /** The clones and restores behind a bucket or snapshot, newest first. */
    public List<Origin> originsOf(String name) {
        return log.read(view -> origins(view, Buckets.describe(view, name).getOrigin()));
    }

    /** The objects that cite this snapshot, or any snapshot of this bucket, or one that descends from those. */
    public void usesOf(String name, Consumer<Use> uses) {
        log.read(view -> {
            Citations citations = new Citations(view);
            Predicate<Citation> descends = descendsFrom(view, name);
            citations.cited().stream().filter(descends).forEach(input -> report(citations, input, null, uses));
            return null;
        });
    }

    /**
     * The objects that cite a related snapshot which has this key. Under a live bucket that is any version of the key,
     * which need not exist any more; under a snapshot, only those bytes.
     */
    public void usesOf(String name, String key, Consumer<Use> uses) {
        log.read(view -> {
            StoredObject asked = Names.isSnapshot(name) ? Keys.require(view, name, key) : Keys.find(view, name, key);
            long family = familyOf(view, Buckets.pointOf(view, name));
            Predicate<Citation> descends = descendsFrom(view, name);
            Citations citations = new Citations(view);
            for (Citation input : citations.cited()) {
                Snapshot snapshot = Snapshots.find(view, input.getSnapshotId());
                if (snapshot == null) {
                    if (descends.test(input)) {
                        report(citations, input, KeyState.UNKNOWN, uses);
                    }
                    continue;
                }
                StoredObject used = familyOf(view, snapshot.getPoint()) == family
                        ? Rows.find(view, snapshot.getPoint(), key.getBytes(UTF_8))
                        : null;
                if (used != null && asked != null && Diffs.sameBytes(used, asked)) {
                    report(citations, input, KeyState.SAME, uses);
                } else if (used != null && !Names.isSnapshot(name)) {
                    report(citations, input, KeyState.OTHER_VERSION, uses);
                }
            }
            return null;
        });
    }

    private static void report(Citations citations, Citation input, @Nullable KeyState state, Consumer<Use> uses) {
        for (Citations.Citer citer : citations.citers(input.getSnapshotId(), Integer.MAX_VALUE)) {
            uses.accept(new Use(citer.bucket(), citer.key(), input.getName(), state, citer.version()));
        }
    }

    private static long familyOf(View view, Point point) {
        return Branches.get(view, point.getBranch()).getFamily();
    }

    private static Predicate<Citation> descendsFrom(View view, String name) {
        if (Names.isSnapshot(name)) {
            long id = Snapshots.require(view, name).getId();
            return input -> input.getSnapshotId() == id
                    || origins(view, input.getOrigin()).stream().anyMatch(origin -> origin.getSourceSnapshotId() == id);
        }
        long id = Buckets.require(view, name).getId();
        return input -> input.getBucketId() == id
                || origins(view, input.getOrigin()).stream().anyMatch(origin -> origin.getSourceBucketId() == id);
    }

    private static List<Origin> origins(View view, long newest) {
        List<Origin> origins = new ArrayList<>();
        // An origin refers only to older ones, so taking the highest id first meets each once.
        NavigableSet<Long> waiting = new TreeSet<>(List.of(0L, newest));
        for (long id = waiting.removeLast(); id != 0; id = waiting.removeLast()) {
            Origin origin = Records.require(view, Table.ORIGIN.row(id), Origin.parser());
            origins.add(origin);
            waiting.add(origin.getSourceOrigin());
            waiting.add(origin.getEarlierOrigin());
        }
        return origins;
    }
}
