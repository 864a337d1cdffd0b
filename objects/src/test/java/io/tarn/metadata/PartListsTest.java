package io.tarn.metadata;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.metadata.Located.Piece;
import io.tarn.metadata.proto.Part;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class PartListsTest {
    @Property(seed = "1", tries = 100)
    void everyRangeGetsTheBlobsThatOwnItsBytes(@ForAll @Size(min = 1, max = 8) List<@IntRange(max = 3) Integer> sizes) {
        List<Part> parts = new ArrayList<>();
        List<Piece> ownerOfByte = new ArrayList<>();
        for (int size : sizes) {
            parts.add(Part.newBuilder().setBlob(parts.size() + 1).setSize(size).build());
            Piece piece = new Piece(parts.size(), ownerOfByte.size(), size, parts.getLast());
            ownerOfByte.addAll(Collections.nCopies(size, piece));
        }
        PartLists.PartList list = new PartLists.PartList(parts);
        for (int from = 0; from < ownerOfByte.size(); from++) {
            for (int to = from + 1; to <= ownerOfByte.size(); to++) {
                assertThat(list.pieces(from, to - from))
                        .isEqualTo(ownerOfByte.subList(from, to).stream()
                                .distinct()
                                .toList());
            }
        }
    }
}
