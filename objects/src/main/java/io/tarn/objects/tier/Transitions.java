package io.tarn.objects.tier;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Keys;
import io.tarn.metadata.LifecyclePass;
import io.tarn.metadata.Located;
import io.tarn.metadata.Namespace;
import io.tarn.metadata.proto.Expired;
import io.tarn.metadata.proto.Placed;
import io.tarn.objects.BlobMover;
import io.tarn.objects.Managers;
import io.tarn.placement.Hold;
import io.tarn.placement.Placement;
import io.tarn.placement.Upload;
import io.tarn.placement.stored.Tier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves the bytes of versions that are about to change class. A container mixes buckets, so they are copied, as by
 * compaction, into containers that are pinned to the class's tier. Doing so again copies nothing. For one thread.
 */
final class Transitions implements LifecyclePass.Mover {
    private static final Logger log = LoggerFactory.getLogger(Transitions.class);

    /** Compaction may move an extent first, and then it is copied from its new place. */
    private static final int ROUNDS = 3;

    /** Bounds the extents in memory, give or take one object's. */
    private static final int EXTENTS_AT_ONCE = 10_000;

    private record Route(long container, Tier to) {}

    private final Namespace namespace;
    private final Placement placement;
    private final BlobMover mover;
    private final BooleanSupplier keepGoing;

    Transitions(Managers managers, BooleanSupplier keepGoing) {
        this.namespace = managers.namespace();
        this.placement = managers.placement();
        this.mover = new BlobMover(namespace, placement, managers.pacer());
        this.keepGoing = keepGoing;
    }

    @Override
    public List<Expired> move(String bucket, List<Expired> due) {
        List<Expired> arrived = new ArrayList<>();
        Set<Placed> lost = new HashSet<>();
        List<Expired> left = due;
        for (int round = 0; round <= ROUNDS && !left.isEmpty(); round++) {
            Map<Route, Boolean> pinned = new HashMap<>();
            Map<Route, Set<Placed>> batches = new HashMap<>();
            List<Expired> astray = new ArrayList<>();
            for (Expired version : left) {
                Tier to = Objects.requireNonNull(Tiers.tierOf(version.getTransition()));
                boolean there = true;
                for (Placed placed : extentsOf(bucket, version)) {
                    Route route = new Route(placed.getExtent().getContainer(), to);
                    if (!pinned.computeIfAbsent(route, _ -> placement.tiers().isPinned(route.container, to))) {
                        there = false;
                        if (round < ROUNDS) {
                            batches.computeIfAbsent(route, _ -> new LinkedHashSet<>())
                                    .add(placed);
                        }
                    }
                }
                (there ? arrived : astray).add(version);
                if (batches.values().stream().mapToInt(Set::size).sum() >= EXTENTS_AT_ONCE) {
                    copy(batches, lost);
                }
            }
            copy(batches, lost);
            left = astray;
        }
        if (!left.isEmpty()) {
            log.warn(
                    "{} versions in {} keep their class until tomorrow: they could not be copied", left.size(), bucket);
        }
        return arrived;
    }

    /** Empty if the version has changed since it was judged, in which case it will not get the class either. */
    private List<Placed> extentsOf(String bucket, Expired due) {
        try {
            return namespace.keys().locate(bucket, due.getKey(), Keys.versionOf(due.getVersion()), found -> {
                List<Placed> all = new ArrayList<>();
                if (found.object().getBlob() == due.getVersion().getBlob()) {
                    for (Located.Piece piece : found.pieces(0, found.object().getSize())) {
                        found.extents(piece)
                                .forEach(extent -> all.add(Placed.newBuilder()
                                        .setBlob(piece.blob())
                                        .setExtent(extent)
                                        .build()));
                    }
                }
                return all;
            });
        } catch (StoreException e) {
            if (e.reason() != Reason.NO_SUCH_KEY) {
                throw e;
            }
            return List.of();
        }
    }

    /** An extent that turns out to be lost is added to {@code lost}, and holds up no other. */
    private void copy(Map<Route, Set<Placed>> batches, Set<Placed> lost) {
        batches.forEach((route, extents) -> {
            extents.removeAll(lost);
            while (!extents.isEmpty() && !copy(route, List.copyOf(extents), lost)) {
                extents.removeAll(lost);
            }
        });
        batches.clear();
    }

    private boolean copy(Route route, List<Placed> extents, Set<Placed> lost) {
        if (!keepGoing.getAsBoolean()) {
            throw new StoreException(Reason.UNAVAILABLE, "This process no longer applies transitions.");
        }
        int known = lost.size();
        try (Hold hold = placement.hold(List.of(route.container));
                Upload upload = placement.uploadOutOf(route.container, route.to)) {
            if (hold != null) {
                mover.move(extents, upload, lost::add);
            }
            return true;
        } catch (StoreException e) {
            if (lost.size() == known) {
                throw e;
            }
            return false;
        }
    }
}
