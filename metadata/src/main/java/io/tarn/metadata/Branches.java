package io.tarn.metadata;

import io.tarn.cluster.Key;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Branch;
import io.tarn.metadata.proto.Chore;
import io.tarn.metadata.proto.Hold;
import io.tarn.metadata.proto.Point;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Branches, and the epochs of them that are held.
 *
 * <p>A branch's <em>observers</em> are its held epochs and, while it is live, its current one. A row that no observer
 * sees is garbage. Only the current epoch can become held, so an epoch that has lost its last holder is never seen
 * again.
 */
final class Branches {
    /** Later than every epoch: sees the current rows. */
    static final long HEAD = Long.MAX_VALUE - 1;

    private record BranchId(long id) {}

    private Branches() {}

    static Point head(long branch) {
        return point(branch, HEAD);
    }

    static Point point(long branch, long epoch) {
        return Point.newBuilder().setBranch(branch).setEpoch(epoch).build();
    }

    static Branch get(View view, long id) {
        return view.memo(
                new BranchId(id), Branch.class, () -> Records.require(view, Table.BRANCH.row(id), Branch.parser()));
    }

    /** Null if it is gone, or on its way out. */
    static @Nullable Branch findObserved(View view, long id) {
        Branch branch = view.get(Table.BRANCH.row(id), Branch.parser());
        return branch == null || isDead(branch) ? null : branch;
    }

    static void save(Transaction tx, Branch.Builder branch) {
        tx.put(Table.BRANCH.row(branch.getId()), branch.build());
    }

    /** Makes a live branch, which holds its parent and graft. */
    static long create(Transaction tx, Branch.Builder branch) {
        branch.setId(Table.BRANCH.nextId(tx))
                .setEpoch(1)
                .setLive(true)
                .setInheritedBytes(
                        branch.getTotals().getBytes() + branch.getTotals().getVersionBytes());
        if (branch.getFamily() == 0) {
            branch.setFamily(branch.getId());
        }
        save(tx, branch);
        for (Point base : bases(branch.build())) {
            changeHold(tx, base, hold -> hold.setChildren(hold.getChildren() + 1));
        }
        return branch.getId();
    }

    static List<Point> bases(Branch branch) {
        List<Point> bases = new ArrayList<>();
        if (branch.hasParent()) {
            bases.add(branch.getParent());
        }
        if (branch.hasGraft()) {
            bases.add(branch.getGraft());
        }
        return bases;
    }

    /** Cuts a branch loose from its parent and graft, once it needs nothing from them. */
    static void detach(Transaction tx, long id) {
        Branch branch = get(tx, id);
        save(
                tx,
                branch.toBuilder().clearParent().clearGraft().clearGraftPrefix().clearFlattening());
        for (Point base : bases(branch)) {
            changeHold(tx, base, hold -> hold.setChildren(hold.getChildren() - 1));
        }
    }

    /** Ends the current epoch and returns it. The caller must hold it in the same command. */
    static Point endEpoch(Transaction tx, long id) {
        Branch branch = get(tx, id);
        save(tx, branch.toBuilder().setEpoch(branch.getEpoch() + 1));
        return point(id, branch.getEpoch());
    }

    /** No bucket writes here any more. */
    static void close(Transaction tx, long id) {
        Branch branch = get(tx, id);
        save(tx, branch.toBuilder().setLive(false));
        cleanUpAfter(tx, point(id, branch.getEpoch()));
    }

    static Hold hold(View view, Point point) {
        Hold hold = view.get(heldKey(point), Hold.parser());
        return hold == null ? Hold.getDefaultInstance() : hold;
    }

    static void changeHold(Transaction tx, Point point, UnaryOperator<Hold.Builder> change) {
        Hold hold = change.apply(hold(tx, point).toBuilder()).build();
        byte[] backwards = Table.HELD_BACKWARDS
                .key(point.getBranch())
                .number(~point.getEpoch())
                .bytes();
        boolean released = hold.equals(Hold.getDefaultInstance());
        if (released) {
            tx.delete(heldKey(point));
            tx.delete(backwards);
        } else {
            tx.put(heldKey(point), hold);
            tx.put(backwards, Table.NOTHING);
        }
        save(tx, get(tx, point.getBranch()).toBuilder().setNewestHeld(heldBefore(tx, point.getBranch(), HEAD)));
        if (released) {
            cleanUpAfter(tx, point);
        }
    }

    private static void cleanUpAfter(Transaction tx, Point lostObserver) {
        Chore.Builder chore = Chore.newBuilder();
        boolean dead = isDead(get(tx, lostObserver.getBranch()));
        Chores.add(tx, dead ? chore.setDropBranch(lostObserver.getBranch()) : chore.setSweep(lostObserver));
    }

    static boolean isDead(Branch branch) {
        return !branch.getLive() && branch.getNewestHeld() == 0;
    }

    /** The newest held epoch before this one, or 0. */
    static long heldBefore(View view, long branch, long epoch) {
        if (epoch == 0) {
            return 0;
        }
        List<byte[]> found = Records.keys(
                view,
                Table.HELD_BACKWARDS.key(branch).number(~(epoch - 1)).bytes(),
                Table.HELD_BACKWARDS.row(branch + 1),
                1);
        return found.isEmpty() ? 0 : ~Key.numberAt(found.getFirst(), Table.SECOND);
    }

    /** The oldest observer at or after this epoch, or 0. */
    static long observerFrom(View view, Branch branch, long epoch) {
        if (branch.getNewestHeld() == 0 || epoch > branch.getNewestHeld()) {
            return branch.getLive() && epoch <= branch.getEpoch() ? branch.getEpoch() : 0;
        }
        List<byte[]> found =
                Records.keys(view, heldKey(point(branch.getId(), epoch)), Table.HELD.row(branch.getId() + 1), 1);
        return Key.numberAt(found.getFirst(), Table.SECOND);
    }

    private static byte[] heldKey(Point point) {
        return Table.HELD.key(point.getBranch()).number(point.getEpoch()).bytes();
    }
}
