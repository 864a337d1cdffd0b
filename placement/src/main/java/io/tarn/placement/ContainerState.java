package io.tarn.placement;

import io.tarn.ec.Scheme;
import io.tarn.placement.stored.ContainerRecord;
import io.tarn.placement.stored.LayoutRecord;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the container manager knows about one container. */
record ContainerState(ContainerRecord stored) {
    long id() {
        return stored.getId();
    }

    /** What readers use, or null once the container has been dropped. */
    @Nullable
    Layout layout() {
        return stored.hasLayout() ? layout(stored.getLayout()) : null;
    }

    @Nullable
    Layout staged() {
        return stored.hasStaged() ? layout(stored.getStaged()) : null;
    }

    /** Whether the layout that readers use, or the one being written, has this shard on this node. */
    boolean expects(int node, ShardId shard) {
        return Stream.concat(Stream.ofNullable(layout()), Stream.ofNullable(staged()))
                .anyMatch(layout -> shard.index() < layout.shards()
                        && layout.nodes().get(shard.index()) == node
                        && layout.shard(shard.index()).equals(shard));
    }

    /** The scheme that the bucket asked for, if it did. */
    @Nullable
    Scheme chosenScheme() {
        return null;
    }

    List<Layout> discarded() {
        return stored.getDiscardedList().stream().map(this::layout).toList();
    }

    boolean isSealed() {
        return stored.hasLength();
    }

    long length() {
        return stored.getLength();
    }

    boolean isLive() {
        return !stored.getRetired();
    }

    boolean awaitsReencoding() {
        return isLive() && length() > 0 && stored.getLayout().getData() < stored.getWantedData();
    }

    boolean awaitsDrop() {
        return !isLive() && stored.hasLayout();
    }

    boolean hasSpareFiles() {
        return stored.hasStaged() || stored.getDiscardedCount() > 0;
    }

    /** Counts nothing until the container is sealed, nor a staged layout until it is whole. */
    long bytesOnDisk() {
        return Stream.concat(Stream.ofNullable(layout()), discarded().stream())
                .mapToLong(layout -> layout.bytesOnDisk(length()))
                .sum();
    }

    private Layout layout(LayoutRecord layout) {
        Scheme scheme = new Scheme(layout.getData(), layout.getParity());
        return new Layout(id(), layout.getGeneration(), scheme, layout.getCellPages(), layout.getNodesList());
    }

    static LayoutRecord record(Layout layout) {
        return LayoutRecord.newBuilder()
                .setGeneration(layout.generation())
                .setData(layout.scheme().data())
                .setParity(layout.scheme().parity())
                .setCellPages(layout.cellPages())
                .addAllNodes(layout.nodes())
                .build();
    }
}
