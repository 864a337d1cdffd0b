package io.tarn.placement;

import com.google.protobuf.Int64Value;
import io.tarn.cluster.Cursor;
import io.tarn.cluster.Key;
import io.tarn.cluster.ReplicatedDb;
import io.tarn.cluster.View;
import io.tarn.cluster.net.Call;
import io.tarn.placement.wire.ManagerState;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.CRC32C;

/**
 * How far the newest backup of the metadata has got. One that began after a change names no container that was retired
 * by then, and no file that was replaced by then, so those may be deleted.
 *
 * <p>Nothing is stored. A new leader deletes none of them until the process that makes backups has told it.
 */
final class Coverage {
    static final Call<Int64Value, ManagerState> COVER =
            new Call<>("manager.cover", Int64Value.parser(), ManagerState.parser());

    private final AtomicLong covered = new AtomicLong();
    private final AtomicLong lastRetirement = new AtomicLong();
    private volatile boolean required;

    Coverage(ReplicatedDb db) {
        db.serveOnLeader(COVER, change -> {
            covered.accumulateAndGet(change.getValue(), Math::max);
            return db.read(this::state);
        });
    }

    /** Until this is called, deletions wait for no backup. */
    void require() {
        required = true;
    }

    /** What was given up by this change or before may be deleted. */
    long change() {
        return required ? covered.get() : Long.MAX_VALUE;
    }

    void noteRetirement(long change) {
        lastRetirement.accumulateAndGet(change, Math::max);
    }

    private ManagerState state(View view) {
        CRC32C nodes = new CRC32C();
        Tables.nodes(view).forEach(node -> nodes.update(node.toByteArray()));
        long change = covered.get();
        return ManagerState.newBuilder()
                .setLastChange(Tables.totals(view).getLastChange())
                .setRevision(view.revision())
                .setNodesDigest((int) nodes.getValue())
                .setAwaitsBackup(lastRetirement.get() > change || hasGarbageAfter(view, change))
                .build();
    }

    private static boolean hasGarbageAfter(View view, long change) {
        try (Cursor rows = view.scanPrefix(Tables.key(Tables.GARBAGE))) {
            while (rows.valid()) {
                if (Key.numberAt(rows.key(), 1 + Long.BYTES) > change) return true;
                rows.seek(Tables.key(Tables.GARBAGE, Key.numberAt(rows.key(), 1), change + 1));
            }
            return false;
        }
    }
}
