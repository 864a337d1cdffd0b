package io.tarn.metadata;

import com.google.protobuf.Parser;
import io.tarn.cluster.Cursor;
import io.tarn.cluster.Key;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Blob;
import io.tarn.metadata.proto.Chore;
import io.tarn.metadata.proto.Container;
import io.tarn.metadata.proto.Extent;
import io.tarn.metadata.proto.Part;
import io.tarn.metadata.proto.Row;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/** Counts every blob's references and every container's live bytes again, from the rows, while clients go on. */
public record References(Namespace namespace) {
    /** Blob ids are dense, but for a gap at each recovery, so an array counts them. This many take 32 MiB. */
    private static final int BLOBS_A_PASS = 8 << 20;

    private record Pass(long blobs, long next) {}

    /** Reports each disagreement as a sentence, and returns the number of blobs. Nothing is changed. */
    public long check(Consumer<String> problems) {
        long blobs = 0;
        for (long first = 1; first <= namespace.blobs().lastId(); ) {
            long from = first;
            Pass pass = namespace.log.read(view -> checkBlobs(view, from, problems));
            blobs += pass.blobs();
            first = pass.next();
        }
        namespace.log.read(view -> checkContainers(view, problems));
        return blobs;
    }

    private static Pass checkBlobs(View view, long first, Consumer<String> problems) {
        int[] counted = new int[(int) Math.min(BLOBS_A_PASS, Table.BLOB.lastId(view) - first + 1)];
        LongAccumulator next = new LongAccumulator(Math::min, Long.MAX_VALUE);
        try (Cursor later = view.scan(Table.BLOB.row(first + counted.length), Key.afterPrefix(Table.BLOB.all()))) {
            if (later.valid()) {
                next.accumulate(Key.numberAt(later.key(), 1));
            }
        }
        eachReference(view, blob -> {
            if (blob >= first && blob - first < counted.length) {
                counted[(int) (blob - first)]++;
            } else if (blob >= first) {
                next.accumulate(blob);
            }
        });
        long blobs = 0;
        try (Cursor rows = view.scan(Table.BLOB.row(first), Table.BLOB.row(first + counted.length))) {
            for (; rows.valid(); rows.next(), blobs++) {
                int index = (int) (Key.numberAt(rows.key(), 1) - first);
                long stored = rows.value(Blob.parser()).getReferences();
                if (stored != counted[index]) {
                    problems.accept("Blob %d counts %d references, but has %d."
                            .formatted(first + index, stored, counted[index]));
                }
                counted[index] = 0;
            }
        }
        for (int index = 0; index < counted.length; index++) {
            if (counted[index] > 0) {
                problems.accept("Blob %d is referred to, but has no record.".formatted(first + index));
            }
        }
        return new Pass(blobs, next.get());
    }

    private static void eachReference(View view, LongConsumer blob) {
        Consumer<Row> ofRow = row -> blob.accept(row.getObject().getBlob());
        Consumer<Part> ofPart = part -> blob.accept(part.getBlob());
        each(view, Table.CURRENT, Row.parser(), ofRow);
        each(view, Table.HISTORY, Row.parser(), ofRow);
        each(view, Table.PART, Part.parser(), ofPart);
        each(view, Table.CHORE, Chore.parser(), chore -> blob.accept(chore.getReleaseBlob()));
        each(view, Table.BLOB, Blob.parser(), whole -> whole.getPartsList().forEach(ofPart));
    }

    private static int checkContainers(View view, Consumer<String> problems) {
        Map<Long, Long> counted = new HashMap<>();
        Consumer<Extent> count = extent -> counted.merge(extent.getContainer(), extent.getLength(), Long::sum);
        each(view, Table.BLOB, Blob.parser(), blob -> blob.getExtentsList().forEach(count));
        each(view, Table.CONTAINER, Container.parser(), container -> {
            long live = counted.getOrDefault(container.getId(), 0L);
            counted.remove(container.getId());
            if (live != container.getLiveBytes()) {
                problems.accept("Container %x counts %d live bytes, but has %d."
                        .formatted(container.getId(), container.getLiveBytes(), live));
            }
        });
        counted.keySet().forEach(id -> problems.accept("Container %x has live bytes, but was retired.".formatted(id)));
        return counted.size();
    }

    private static <T> void each(View view, Table table, Parser<T> parser, Consumer<T> action) {
        try (Cursor rows = view.scanPrefix(table.all())) {
            for (; rows.valid(); rows.next()) {
                action.accept(rows.value(parser));
            }
        }
    }
}
