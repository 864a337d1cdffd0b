package io.tarn.metadata;

import com.google.protobuf.ByteString;
import io.tarn.cluster.Cursor;
import io.tarn.cluster.Key;
import io.tarn.cluster.Seed;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Notice;
import java.util.HashSet;
import java.util.Set;

/** Makes a namespace out of a backup fit to go on. */
public record NamespaceRecovery(Seed seed) {
    private static final long GAP = 1L << 32;

    /** The containers whose retirement the container manager may not have heard of. */
    public Set<Long> retiring() {
        return seed.read(view -> {
            Set<Long> ids = new HashSet<>();
            try (Cursor rows = view.scanPrefix(Table.OUTBOX.all())) {
                for (; rows.valid(); rows.next()) {
                    Notice notice = rows.value(Notice.parser());
                    if (notice.getRetired()) {
                        ids.add(notice.getContainer());
                    }
                }
            }
            return ids;
        });
    }

    /** Ends every lease, and moves every counter on. Returns the containers that have live bytes. */
    public Set<Long> resume(long clock) {
        seed.change(tx -> {
            Leases.expire(tx, Long.MIN_VALUE);
            for (Table table : Table.values()) {
                table.setLastId(tx, Seed.beyond(table.lastId(tx), clock, GAP));
            }
        });
        return seed.read(NamespaceRecovery::containers);
    }

    private static Set<Long> containers(View view) {
        Set<Long> ids = new HashSet<>();
        try (Cursor rows = view.scanPrefix(Table.CONTAINER.all())) {
            for (; rows.valid(); rows.next()) {
                ids.add(Key.numberAt(rows.key(), 1));
            }
        }
        return ids;
    }

    public void putDocument(String kind, String name, ByteString value) {
        seed.put(Documents.key(kind, name), value.toByteArray());
    }
}
