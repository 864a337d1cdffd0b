package io.tarn.metadata;

import com.google.protobuf.ByteString;
import io.tarn.cluster.Key;
import io.tarn.cluster.Seed;
import io.tarn.metadata.proto.Notice;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;

/** Makes a namespace out of a backup fit to go on. */
public record NamespaceRecovery(Seed seed) {
    private static final long GAP = 1L << 32;

    /** The containers whose retirement the container manager may not have heard of. */
    public Set<Long> retiring() {
        return seed.read(view -> Records.under(view, Table.OUTBOX.all(), Notice.parser())).stream()
                .filter(Notice::getRetired)
                .map(Notice::getContainer)
                .collect(Collectors.toCollection(HashSet::new));
    }

    /** Ends every lease, and moves every counter on. Returns the containers that have live bytes. */
    public Set<Long> resume(long clock) {
        seed.change(tx -> {
            Leases.expire(tx, Long.MIN_VALUE);
            for (Table table : Table.values()) {
                table.setLastId(tx, Seed.beyond(table.lastId(tx), clock, GAP));
            }
        });
        return seed.read(view -> Records.keysUnder(view, Table.CONTAINER.all())).stream()
                .map(key -> Key.numberAt(key, 1))
                .collect(Collectors.toCollection(HashSet::new));
    }

    public void putDocument(String kind, String name, ByteString value) {
        seed.put(Documents.key(kind, name), value.toByteArray());
    }
}
