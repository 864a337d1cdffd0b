package io.tarn.placement;

import io.tarn.ec.Scheme;
import io.tarn.placement.stored.ContainerRecord;
import io.tarn.placement.stored.Damage;
import io.tarn.placement.stored.LayoutRecord;
import io.tarn.placement.stored.SchemeRecord;
import io.tarn.placement.stored.Tier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the container manager knows about one container.
 *
 * @param layout what readers use
 */
record ContainerState(ContainerRecord stored, Layout layout) {
    ContainerState(ContainerRecord stored) {
        this(stored, layout(stored.getId(), stored.getLayout()));
    }

    long id() {
        return stored.getId();
    }

    @Nullable
    Layout staged() {
        return stored.hasStaged() ? layout(id(), stored.getStaged()) : null;
    }

    /** Whether the layout that readers use, or the one being written, has this shard on this node. */
    boolean expects(int node, ShardId shard) {
        return Stream.concat(Stream.of(layout()), Stream.ofNullable(staged()))
                .anyMatch(layout -> shard.index() < layout.shards()
                        && layout.nodes().get(shard.index()) == node
                        && layout.shard(shard.index()).equals(shard));
    }

    Scheme wantedScheme(Topology topology) {
        return stored.hasWanted()
                ? scheme(stored.getWanted())
                : topology.defaultSchemeKeeping(layout.scheme().parity());
    }

    /** Where it belongs on disks, now or until it goes cold. */
    Classes.Home home(Topology topology) {
        return topology.classes().home(wantedScheme(topology), stored.getTier());
    }

    boolean belongsInCold(Topology topology) {
        return stored.getTier() == Tier.COLD && topology.hasOpenCold();
    }

    boolean isSealed() {
        return stored.hasLength();
    }

    /** Zero until the container is sealed. */
    long length() {
        return stored.getLength();
    }

    boolean isLive() {
        return !stored.getRetired();
    }

    Damage damage() {
        return stored.getDamage();
    }

    boolean isDamaged() {
        return damage().getShards() != 0 || damage().getAnywhere();
    }

    static Layout layout(long container, LayoutRecord layout) {
        Scheme scheme = new Scheme(layout.getData(), layout.getParity());
        return new Layout(container, layout.getGenerationsList(), scheme, layout.getCellPages(), layout.getNodesList());
    }

    static LayoutRecord record(Layout layout) {
        return LayoutRecord.newBuilder()
                .addAllGenerations(layout.generations())
                .setData(layout.scheme().data())
                .setParity(layout.scheme().parity())
                .setCellPages(layout.cellPages())
                .addAllNodes(layout.nodes())
                .build();
    }

    static Scheme scheme(SchemeRecord scheme) {
        return new Scheme(scheme.getData(), scheme.getParity());
    }

    static SchemeRecord record(Scheme scheme) {
        return SchemeRecord.newBuilder()
                .setData(scheme.data())
                .setParity(scheme.parity())
                .build();
    }
}
