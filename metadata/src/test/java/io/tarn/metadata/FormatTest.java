package io.tarn.metadata;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.tarn.cluster.Cursor;
import io.tarn.cluster.Group;
import io.tarn.metadata.proto.Condition;
import io.tarn.metadata.proto.Extent;
import io.tarn.metadata.proto.Row;
import io.tarn.metadata.proto.StoredObject;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Pins stored bytes. If this fails, stored data would no longer open: that needs a new format and a migration. */
class FormatTest {
    private static final HexFormat HEX = HexFormat.of();

    @Test
    void eachTableHasItsOwnByte() {
        assertThat(Arrays.stream(Table.values()).map(table -> (char) table.all()[0] + " " + table))
                .containsExactly(
                        "i CONSTANT",
                        "# COUNTER",
                        "B BUCKET",
                        "E SETTINGS",
                        "D DOCUMENT",
                        "R BRANCH",
                        "H HELD",
                        "G HELD_BACKWARDS",
                        "c CURRENT",
                        "h HISTORY",
                        "d CHANGED",
                        "S SNAPSHOT",
                        "N SNAPSHOT_NAME",
                        "P PIN",
                        "T SCHEDULE",
                        "Q ORIGIN",
                        "l CITED",
                        "u UPLOAD",
                        "v PART",
                        "U UPLOAD_BYTES",
                        "b BLOB",
                        "p PLACED",
                        "C CONTAINER",
                        "L LEASE",
                        "M LEASED",
                        "O OUTBOX",
                        "W CHORE",
                        "X CHORES_DONE");
    }

    @Test
    void anObjectThatWasOverwrittenAfterASnapshot(@TempDir Path dir) throws IOException {
        try (Namespace namespace = Namespace.open(Group.alone("namespace", dir))) {
            long container = namespace.containers().open(namespace.leases().take("writer"));
            Extent extent = Extent.newBuilder()
                    .setContainer(container)
                    .setOffset(2)
                    .setLength(3)
                    .build();
            StoredObject object = StoredObject.newBuilder()
                    .setSize(3)
                    .setMd5(ByteString.copyFromUtf8("m"))
                    .build();
            namespace.buckets().create("data");
            namespace.keys().put("data", "k", object, List.of(extent), Condition.getDefaultInstance());
            namespace.snapshots().create("data--snap-a", "", "");
            namespace
                    .keys()
                    .put("data", "k", StoredObject.getDefaultInstance(), List.of(), Condition.getDefaultInstance());

            assertThat(dump(
                            namespace,
                            Table.CURRENT,
                            Table.HISTORY,
                            Table.CHANGED,
                            Table.HELD,
                            Table.BLOB,
                            Table.PLACED))
                    .containsExactly(
                            "6300000000000000016b 08021a00",
                            "6800000000000000016b0000 ",
                            "6800000000000000016b0000fffffffffffffffe 080110021a07080312016d2801",
                            "64000000000000000100000000000000026b ",
                            "4800000000000000010000000000000001 1001",
                            "620000000000000001 0801120c088180808080804010021803",
                            "7000010000000000010000000000000002 0000000000000001");
        }
    }

    @Test
    void theRowKeysAndIdsOfVersions() {
        byte[] key = {'k', 0};
        assertThat(Stream.of(
                                VersionKeys.latestMarker(key),
                                VersionKeys.noncurrentNull(key),
                                VersionKeys.noncurrent(key, 1))
                        .map(HEX::formatHex))
                .containsExactly("ff6b00ff000000", "ff6b00ff000001", "ff6b00ff000002fffffffffffffffe");
        assertThat(VersionKeys.newId(26, 255)).isEqualTo("000000000000001a000000ff");
    }

    private static List<String> dump(Namespace namespace, Table... tables) {
        List<String> lines = new ArrayList<>();
        for (Table table : tables) {
            namespace.log.read(view -> {
                try (Cursor rows = view.scanPrefix(table.all())) {
                    for (; rows.valid(); rows.next()) {
                        boolean isRow = (table == Table.CURRENT || table == Table.HISTORY) && rows.value().length > 0;
                        byte[] value = isRow ? withoutTime(rows.value(Row.parser())) : rows.value();
                        lines.add(HEX.formatHex(rows.key()) + " " + HEX.formatHex(value));
                    }
                }
                return null;
            });
        }
        return lines;
    }

    private static byte[] withoutTime(Row row) {
        return row.toBuilder()
                .setObject(row.getObject().toBuilder().clearModifiedSeconds())
                .build()
                .toByteArray();
    }
}
