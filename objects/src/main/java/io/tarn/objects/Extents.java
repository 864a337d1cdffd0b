package io.tarn.objects;

import io.tarn.metadata.proto.Extent;
import java.util.ArrayList;
import java.util.List;

/** The two managers don't know each other, so each has its own type for an extent. */
final class Extents {
    private Extents() {}

    static List<Extent> of(List<io.tarn.placement.Extent> written) {
        List<Extent> extents = new ArrayList<>(written.size());
        for (io.tarn.placement.Extent extent : written) {
            extents.add(Extent.newBuilder()
                    .setContainer(extent.container())
                    .setOffset(extent.offset())
                    .setLength(extent.length())
                    .build());
        }
        return extents;
    }
}
