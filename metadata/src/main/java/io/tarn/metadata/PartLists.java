package io.tarn.metadata;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.tarn.cluster.View;
import io.tarn.metadata.Located.Piece;
import io.tarn.metadata.proto.Part;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The parts of recently read multipart objects. A blob's parts never change and its id is not reused: none go stale. */
final class PartLists {
    /** About 20 MiB of heap. */
    private static final int MOST_PARTS = 100_000;

    static final class PartList {
        final List<Part> parts;
        private final long[] starts;

        PartList(List<Part> parts) {
            this.parts = parts;
            starts = new long[parts.size() + 1];
            for (int i = 0; i < parts.size(); i++) {
                starts[i + 1] = starts[i] + parts.get(i).getSize();
            }
        }

        long startOf(int index) {
            return starts[index];
        }

        List<Piece> pieces(long offset, long length) {
            List<Piece> pieces = new ArrayList<>();
            for (int i = firstEndingAfter(offset); i < parts.size() && starts[i] < offset + length; i++) {
                Part part = parts.get(i);
                if (part.getSize() > 0) {
                    pieces.add(new Piece(part.getBlob(), starts[i], part.getSize(), part));
                }
            }
            return pieces;
        }

        /** May be an empty part just before that one. */
        private int firstEndingAfter(long offset) {
            int found = Arrays.binarySearch(starts, offset);
            return found >= 0 ? found : -found - 2;
        }
    }

    private final Cache<Long, PartList> recent = Caffeine.newBuilder()
            .maximumWeight(MOST_PARTS)
            .<Long, PartList>weigher((_, list) -> 1 + list.parts.size())
            .executor(Runnable::run)
            .build();

    PartList of(View view, long blob) {
        return recent.get(blob, _ -> new PartList(Blobs.get(view, blob).getPartsList()));
    }
}
