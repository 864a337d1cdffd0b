package io.tarn.metadata;

import io.tarn.cluster.Cursor;
import io.tarn.cluster.Key;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Lease;
import java.time.Duration;
import java.util.function.Predicate;

/** Writers' leases. A lease ends by a command in the log, never by a clock alone, so a wrong clock can't lose data. */
public final class Leases {
    private final Log log;

    Leases(Log log) {
        this.log = log;
    }

    /** Also ends this writer's earlier lease. */
    public long take(String writer) {
        return log.submit(Command.newBuilder().setTakeLease(writer)).getId();
    }

    /** {@code UNAVAILABLE} if it has ended. */
    public void renew(long lease) {
        log.submit(Command.newBuilder().setRenewLease(lease));
    }

    public boolean isHeld(long lease) {
        return log.read(view -> view.get(Table.LEASE.row(lease)) != null);
    }

    /** Ends the leases that have not been renewed for this long. */
    public void expire(Duration silence) {
        log.submit(Command.newBuilder().setExpireLeases(silence.toMillis()));
    }

    static long take(Transaction tx, String writer) {
        endIf(tx, lease -> lease.getWriter().equals(writer));
        long id = Table.LEASE.nextId(tx);
        save(tx, id, Lease.newBuilder().setWriter(writer));
        return id;
    }

    static void renew(Transaction tx, long id) {
        save(tx, id, require(tx, id).toBuilder());
    }

    static void expire(Transaction tx, long silenceMillis) {
        endIf(tx, lease -> tx.timeMillis() - lease.getRenewedMillis() >= silenceMillis);
    }

    static Lease require(View view, long id) {
        Lease lease = view.get(Table.LEASE.row(id), Lease.parser());
        if (lease == null) {
            throw ended();
        }
        return lease;
    }

    static StoreException ended() {
        return new StoreException(Reason.UNAVAILABLE, "The writer's lease has ended. Nothing was stored; try again.");
    }

    private static void save(Transaction tx, long id, Lease.Builder lease) {
        tx.putRoutine(
                Table.LEASE.row(id), lease.setRenewedMillis(tx.timeMillis()).build());
    }

    private static void endIf(Transaction tx, Predicate<Lease> over) {
        try (Cursor leases = tx.scanPrefix(Table.LEASE.all())) {
            for (; leases.valid(); leases.next()) {
                if (over.test(leases.value(Lease.parser()))) {
                    Containers.sealAll(tx, Key.numberAt(leases.key(), 1));
                    tx.delete(leases.key());
                }
            }
        }
    }
}
