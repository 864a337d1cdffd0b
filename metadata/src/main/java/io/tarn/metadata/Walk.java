package io.tarn.metadata;

import io.tarn.cluster.View;
import io.tarn.metadata.proto.Point;
import io.tarn.metadata.proto.Row;
import io.tarn.metadata.proto.StoredObject;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Walks what a point sees, in key order, by merging its layers. Only the least key is ever examined, so a layer full of
 * rows that the point can't see costs no more than the stretch that is walked.
 */
final class Walk implements Listing.Source<StoredObject>, AutoCloseable {
    private final View view;
    private final Point point;
    private final int skippedLayers;
    private final byte[] end;
    private final List<LayerCursor> layers = new ArrayList<>();
    private byte[] layersUntil = Table.NOTHING;
    private byte[] key = Table.NOTHING;
    private @Nullable StoredObject object;

    /** Starts before the first key: call {@link #next}. */
    Walk(View view, Point point, byte[] from, byte[] end) {
        this(view, point, 0, from, end);
    }

    /** Walks what a branch would see if it had no rows of its own. */
    static Walk inheritedBy(View view, long branch, byte[] from) {
        return new Walk(view, Branches.head(branch), 1, from, Layers.END);
    }

    private Walk(View view, Point point, int skippedLayers, byte[] from, byte[] end) {
        this.skippedLayers = skippedLayers;
        this.view = view;
        this.point = point;
        this.end = end;
        seek(from);
    }

    @Override
    public void seek(byte[] from) {
        if (Arrays.compareUnsigned(from, layersUntil) < 0) {
            layers.forEach(layer -> layer.seek(from));
            return;
        }
        close();
        Layers found = Layers.of(view, point, from);
        layersUntil = Layers.min(found.until(), end);
        if (Arrays.compareUnsigned(from, layersUntil) < 0) {
            found.points().stream()
                    .skip(skippedLayers)
                    .forEach(layer -> layers.add(new LayerCursor(view, layer, from, layersUntil)));
        }
    }

    @Override
    public boolean next() {
        while (nextKey()) {
            if (object != null) {
                return true;
            }
        }
        return false;
    }

    /** Moves to the next key that has any row, whether or not the point sees an object there. */
    boolean nextKey() {
        byte[] least = leastKey();
        while (least == null) {
            if (Arrays.compareUnsigned(layersUntil, end) >= 0) {
                return false;
            }
            seek(layersUntil);
            least = leastKey();
        }
        Row nearest = null;
        for (LayerCursor layer : layers) {
            Row row = layer.take(least, nearest == null);
            nearest = nearest == null ? row : nearest;
        }
        key = least;
        object = nearest == null ? null : Rows.objectOf(nearest);
        return true;
    }

    private byte @Nullable [] leastKey() {
        byte[] least = null;
        for (LayerCursor layer : layers) {
            least = layer.lesserKey(least);
        }
        return least;
    }

    @Override
    public byte[] key() {
        return key;
    }

    boolean hasValue() {
        return object != null;
    }

    @Override
    public StoredObject value() {
        if (object == null) {
            throw new IllegalStateException("no object at this key");
        }
        return object;
    }

    @Override
    public void close() {
        layers.forEach(LayerCursor::close);
        layers.clear();
    }
}
