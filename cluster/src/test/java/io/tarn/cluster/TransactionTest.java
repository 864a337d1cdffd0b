package io.tarn.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import org.apache.ratis.server.protocol.TermIndex;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TransactionTest {
    private final Random random = new Random(1);
    private final NavigableMap<Byte, Byte> model = new TreeMap<>();

    @Test
    void readsItsOwnChangesOverTheDatabase(@TempDir Path dir) throws IOException {
        try (Database db = new Database(dir, 1, false)) {
            for (int entry = 0; entry < 200; entry++) {
                db.apply(TermIndex.valueOf(1, entry), 0, tx -> {
                    for (int command = 0; command < 5; command++) {
                        runCommand(tx);
                        checkScan(tx);
                    }
                    return tx;
                });
            }
        }
    }

    private void runCommand(Transaction tx) {
        tx.keepCommand();
        boolean undone = random.nextInt(4) == 0;
        NavigableMap<Byte, Byte> changed = undone ? new TreeMap<>() : model;
        for (int change = 0; change < 4; change++) {
            byte key = key();
            if (random.nextBoolean()) {
                tx.delete(new byte[] {key});
                changed.remove(key);
            } else {
                changed.put(key, key());
                tx.put(new byte[] {key}, new byte[] {changed.get(key)});
            }
        }
        if (undone) {
            tx.undoCommand();
        }
    }

    private void checkScan(Transaction tx) {
        byte from = key();
        byte to = (byte) (from + key());
        try (Cursor cursor = tx.scan(new byte[] {from}, new byte[] {to})) {
            for (Byte key = model.ceilingKey(from); key != null && key < to; ) {
                assertThat(cursor.key()).containsExactly(key);
                assertThat(cursor.value()).containsExactly(model.get(key)).isEqualTo(tx.get(cursor.key()));
                byte next = (byte) (key + 1 + random.nextInt(2));
                if (next == key + 1) {
                    cursor.next();
                } else {
                    cursor.seek(new byte[] {next});
                }
                key = model.ceilingKey(next);
            }
            assertThat(cursor.valid()).isFalse();
        }
    }

    private byte key() {
        return (byte) (1 + random.nextInt(30));
    }
}
