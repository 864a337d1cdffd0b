package io.tarn.metadata;

import io.tarn.cluster.Key;
import io.tarn.cluster.Transaction;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Container;
import io.tarn.metadata.proto.Extent;
import io.tarn.metadata.proto.Notice;
import java.util.List;

/**
 * Containers as the namespace knows them: open under a lease, then sealed, then retired once no byte is live. The last
 * two steps leave a notice for the container manager in the same write batch.
 */
public final class Containers {
    // An id's top 16 bits number the namespace group, so that several can share a container manager.
    private static final long GROUP = 1L << 48;

    private final Log log;

    Containers(Log log) {
        this.log = log;
    }

    /** Returns a new container's id. {@code UNAVAILABLE} if the lease has ended. */
    public long open(long lease) {
        return log.submit(Command.newBuilder().setOpenContainer(lease)).getId();
    }

    /** It takes no more commits. Does nothing if it is sealed already. */
    public void seal(long container, long length) {
        log.submit(Command.newBuilder()
                .setSeal(Command.Seal.newBuilder().setContainer(container).setLength(length)));
    }

    public List<Container> list(long afterId, int limit) {
        return log.read(view -> Records.under(
                view, Table.CONTAINER.all(), Table.CONTAINER.row(afterId + 1), limit, Container.parser()));
    }

    /** The oldest notices that have not been acknowledged. */
    public List<Notice> notices(int limit) {
        return log.read(view -> Records.under(view, Table.OUTBOX.all(), Table.OUTBOX.all(), limit, Notice.parser()));
    }

    public void acknowledge(Notice upTo) {
        log.submit(Command.newBuilder().setAcknowledge(upTo.getId()));
    }

    static long open(Transaction tx, long lease) {
        Leases.require(tx, lease);
        long id = GROUP + Table.CONTAINER.nextId(tx);
        save(tx, Container.newBuilder().setId(id).setLease(lease));
        tx.put(Table.LEASED.key(lease).number(id).bytes(), Table.NOTHING);
        return id;
    }

    /** Counts an extent as live. This is the fence: the end of a lease seals its containers. */
    static void commit(Transaction tx, Extent extent) {
        Container container = tx.get(Table.CONTAINER.row(extent.getContainer()), Container.parser());
        if (container == null || container.getLease() == 0) {
            throw Leases.ended();
        }
        save(
                tx,
                container.toBuilder()
                        .setLength(Math.max(container.getLength(), extent.getOffset() + extent.getLength()))
                        .setLiveBytes(container.getLiveBytes() + extent.getLength()));
    }

    static void free(Transaction tx, Extent extent) {
        Container container = Records.require(tx, Table.CONTAINER.row(extent.getContainer()), Container.parser());
        save(tx, container.toBuilder().setLiveBytes(container.getLiveBytes() - extent.getLength()));
    }

    static void seal(Transaction tx, long id, long writtenLength) {
        Container container = tx.get(Table.CONTAINER.row(id), Container.parser());
        if (container != null && container.getLease() != 0) {
            long length = Math.max(container.getLength(), writtenLength);
            tx.delete(Table.LEASED.key(container.getLease()).number(id).bytes());
            announce(tx, Notice.newBuilder().setContainer(id).setSealedLength(length));
            save(tx, container.toBuilder().clearLease().setLength(length));
        }
    }

    /** Seals a lease's containers at the end of what was committed. */
    static void sealAll(Transaction tx, long lease) {
        for (byte[] key : Records.keysUnder(tx, Table.LEASED.row(lease))) {
            seal(tx, Key.numberAt(key, Table.SECOND), 0);
        }
    }

    static void acknowledge(Transaction tx, long upTo) {
        Records.keys(tx, Table.OUTBOX.all(), Table.OUTBOX.row(upTo + 1), Integer.MAX_VALUE)
                .forEach(tx::delete);
    }

    private static void save(Transaction tx, Container.Builder container) {
        byte[] key = Table.CONTAINER.row(container.getId());
        if (container.getLease() == 0 && container.getLiveBytes() == 0) {
            tx.delete(key);
            announce(tx, Notice.newBuilder().setContainer(container.getId()).setRetired(true));
        } else {
            tx.put(key, container.setChangedMillis(tx.timeMillis()).build());
        }
    }

    private static void announce(Transaction tx, Notice.Builder notice) {
        long id = Table.OUTBOX.nextId(tx);
        tx.put(Table.OUTBOX.row(id), notice.setId(id).build());
    }
}
