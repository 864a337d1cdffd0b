package io.tarn.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Random;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.LongStream;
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

    /** Long runs become ranges. Rows that are spared, or written in the same entry, must not go with them. */
    @Test
    void longRunsOfDeletionsTakeOnlyTheirOwnRows(@TempDir Path dir) throws IOException {
        NavigableSet<Long> rows = new TreeSet<>();
        for (int entry = 0; entry < 120; ) {
            try (Database db = new Database(dir, 1, false)) {
                for (int last = entry + 40; entry < last; entry++) {
                    db.apply(TermIndex.valueOf(1, entry), 0, tx -> {
                        changeRun(tx, rows, true);
                        changeRun(tx, rows, false);
                        changeRun(tx, rows, random.nextInt(4) == 0);
                        return tx;
                    });
                    assertThat(numbersIn(db.read(View::scanAll))).isEqualTo(List.copyOf(rows));
                }
            }
        }
    }

    private void changeRun(Transaction tx, NavigableSet<Long> rows, boolean put) {
        int first = random.nextInt(5000);
        int sparedOneIn = List.of(3, 300, 100_000).get(random.nextInt(3));
        for (long number = first, end = first + random.nextLong(1000); number < end; number++) {
            if (random.nextInt(sparedOneIn) == 0) {
                continue;
            }
            if (put) {
                tx.put(row(number), new byte[0]);
                rows.add(number);
            } else {
                tx.delete(row(number));
                rows.remove(number);
            }
        }
    }

    @Test
    void aScanOfAllOutlastsItsMoment(@TempDir Path dir) throws IOException {
        try (Database db = new Database(dir.resolve("db"), 1, false)) {
            List<Long> numbers = LongStream.range(0, 5000).boxed().toList();
            db.apply(TermIndex.valueOf(1, 0), 0, tx -> {
                numbers.forEach(number -> tx.put(row(number), new byte[0]));
                return tx;
            });
            db.checkpoint(dir.resolve("flushed"));
            try (Cursor all = db.read(View::scanAll)) {
                db.apply(TermIndex.valueOf(1, 1), 0, tx -> {
                    numbers.forEach(number -> tx.delete(row(number)));
                    return tx;
                });
                db.checkpoint(dir.resolve("flushed again"));
                assertThat(numbersIn(db.read(View::scanAll))).isEmpty();
                assertThat(numbersIn(all)).isEqualTo(numbers);
            }
        }
    }

    /** In one of several tables. */
    private static byte[] row(long number) {
        return Key.in(1 + (int) (number / 2000)).number(number).bytes();
    }

    private static List<Long> numbersIn(Cursor cursor) {
        try (cursor) {
            List<Long> numbers = new ArrayList<>();
            for (; cursor.valid(); cursor.next()) {
                numbers.add(Key.numberAt(cursor.key(), 1));
            }
            return numbers;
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
