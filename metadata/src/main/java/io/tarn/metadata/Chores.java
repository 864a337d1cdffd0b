package io.tarn.metadata;

import com.google.protobuf.ByteString;
import io.tarn.cluster.Key;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Chore;
import io.tarn.metadata.proto.Command;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A stored queue of clean-up, done in steps small enough not to hold up clients' commands. Chores take turns. */
public final class Chores {
    private static final int ROWS_A_STEP = 250;
    // Starting from here skips the tombstones of all finished chores.
    private static final byte[] DONE_UP_TO = Table.CHORES_DONE.all();

    /**
     * @param rows how many it took
     * @param resume where to go on from, or null if the chore is done
     */
    @SuppressWarnings("ArrayRecordComponent")
    record Progress(int rows, byte @Nullable [] resume) {
        static final Progress DONE = new Progress(1, null);
    }

    private final Log log;

    Chores(Log log) {
        this.log = log;
    }

    /** How many are in the queue, up to a limit. */
    public int waiting(int limit) {
        return log.read(view -> next(view, limit).size());
    }

    /** Does one step. False if there was nothing to do. */
    public boolean step() {
        if (waiting(1) == 0) {
            return false;
        }
        log.submit(Command.newBuilder().setRunChores(ROWS_A_STEP));
        return true;
    }

    /** Queues the flattening of a branch that needs it. False if there is none. */
    public boolean planFlattening() {
        long branch = log.read(Flattening::candidate);
        if (branch != 0) {
            log.submitGrowth(Command.newBuilder().setFlatten(branch));
        }
        return branch != 0;
    }

    static void add(Transaction tx, Chore.Builder chore) {
        tx.put(Table.CHORE.row(Table.CHORE.nextId(tx)), chore.build());
    }

    static void run(Transaction tx, int rows) {
        for (int left = rows; left > 0; ) {
            List<byte[]> first = next(tx, 1);
            if (first.isEmpty()) {
                return;
            }
            Chore chore = Records.require(tx, first.getFirst(), Chore.parser());
            tx.delete(first.getFirst());
            tx.put(DONE_UP_TO, first.getFirst());
            Progress progress = work(tx, chore, left);
            if (progress.resume() != null) {
                add(tx, chore.toBuilder().setResume(ByteString.copyFrom(progress.resume())));
            }
            left -= Math.max(1, progress.rows());
        }
    }

    private static Progress work(Transaction tx, Chore chore, int rows) {
        byte[] resume = chore.getResume().toByteArray();
        return switch (chore.getWorkCase()) {
            case RELEASE_BLOB -> new Progress(Blobs.delete(tx, chore.getReleaseBlob()), null);
            case DROP_UPLOADS_OF_BUCKET -> {
                int dropped = Uploads.dropOne(tx, chore.getDropUploadsOfBucket());
                yield dropped == 0 ? Progress.DONE : new Progress(dropped, Table.NOTHING);
            }
            case SWEEP -> Sweeping.sweep(tx, chore.getSweep(), resume, rows);
            case DROP_BRANCH -> Sweeping.dropBranch(tx, chore.getDropBranch(), resume, rows);
            case FLATTEN -> Flattening.copyInherited(tx, chore.getFlatten(), resume, rows);
            case DROP_WHITEOUTS -> Flattening.dropWhiteouts(tx, chore.getDropWhiteouts(), resume, rows);
            case WORK_NOT_SET -> throw new IllegalStateException("unknown chore " + chore);
        };
    }

    private static List<byte[]> next(View view, int limit) {
        byte[] done = view.get(DONE_UP_TO);
        return Records.keys(view, done == null ? Table.CHORE.all() : done, Key.afterPrefix(Table.CHORE.all()), limit);
    }
}
