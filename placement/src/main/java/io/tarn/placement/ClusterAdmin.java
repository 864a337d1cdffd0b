package io.tarn.placement;

import com.google.protobuf.Empty;
import io.tarn.cluster.Member;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.net.Call;
import io.tarn.placement.Topology.Entry;
import io.tarn.placement.stored.Overview;
import io.tarn.placement.stored.Service;
import io.tarn.placement.stored.ServiceReply;
import io.tarn.placement.stored.ServiceRequest;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What an operator can ask of the container manager, from any process. A <em>target</em> is a node's number, or a
 * process's {@code HOST:PORT} for all its nodes. Changes return the numbers of the nodes that they apply to.
 */
public final class ClusterAdmin {
    private static final Call<Empty, Overview> OVERVIEW =
            new Call<>("manager.overview", Empty.parser(), Overview.parser());
    private static final Call<ServiceRequest, ServiceReply> SERVICE =
            new Call<>("manager.service", ServiceRequest.parser(), ServiceReply.parser());

    private static final int CHECKED_CONTAINERS = 200;
    private static final long CHECKED_BYTES = 1L << 30;

    /**
     * One page of a check.
     *
     * @param findings a sentence for each shard that is not as it should be
     * @param next where the next page starts, unless this was the last
     */
    public record Checked(long containers, long shards, List<String> findings, OptionalLong next) {}

    private final Workshop shop;
    private final ContainerManager manager;
    private final Runnable refreshTopology;

    ClusterAdmin(Workshop shop, Runnable refreshTopology) {
        this.refreshTopology = refreshTopology;
        this.shop = shop;
        this.manager = shop.manager();
    }

    static void serve(ContainerManager manager, Supplier<Overview> overview) {
        manager.db().serveOnLeader(OVERVIEW, _ -> overview.get());
        manager.db().serveOnLeader(SERVICE, new ServiceChanges(manager)::change);
    }

    static Overview overview(ContainerManager manager) {
        manager.sendDamageReports();
        return manager.db().callLeader(OVERVIEW, Empty.getDefaultInstance());
    }

    public ClusterReport report() {
        Overview overview = overview(manager);
        // Whoever is told that nodes have joined or returned expects the next write to use them.
        if (overview.getTopology().getVersion() != manager.topology().record().getVersion()) refreshTopology.run();
        return Reports.of(overview);
    }

    /** Starts moving every shard off the target. If it is down, they are rebuilt without waiting for it. */
    public List<Integer> drain(String target) {
        return change(target, Service.DRAINING);
    }

    /** Lets the target be away without a rebuild. Refused with {@code CONFLICT} if data would be unreadable. */
    public List<Integer> maintenance(String target) {
        return change(target, Service.MAINTENANCE);
    }

    /** Ends maintenance or draining. */
    public List<Integer> resume(String target) {
        return change(target, Service.IN_SERVICE);
    }

    /** Of this process alone. It asks no manager. */
    public Syncs syncs() {
        return shop.nodes().syncs();
    }

    /** Removes drained or dead nodes for good. Refused with {@code CONFLICT} until their shards are elsewhere. */
    public List<Integer> forget(String target) {
        return change(target, Service.FORGOTTEN);
    }

    private List<Integer> change(String target, Service service) {
        var request = ServiceRequest.newBuilder().setTarget(target).setService(service);
        return manager.db().callLeader(SERVICE, request.build()).getNodesList();
    }

    /** Of the container manager. */
    public List<Member> members() {
        return manager.db().members();
    }

    public void removeMember(String idOrAddress) {
        manager.db().removeMember(idOrAddress);
    }

    public void handOverLeadership(String awayFromAddress) {
        manager.db().handOverLeadership(awayFromAddress);
    }

    /** Checks some seconds' worth of containers, from 0 on: each shard's size, or every page. Damage is then repaired. */
    public Checked check(long from, boolean readPages) {
        List<ContainerState> states = manager.list(0, from, CHECKED_CONTAINERS);
        List<String> findings = new ArrayList<>();
        int containers = 0;
        long shards = 0;
        for (long bytes = 0; containers < states.size() && bytes < CHECKED_BYTES; containers++) {
            ContainerState state = states.get(containers);
            if (!state.isLive()) continue;
            if (!state.isSealed()) state = asWrittenSoFar(state);
            for (int shard = 0; shard < state.layout().shards(); shard++) check(state, shard, readPages, findings);
            shards += state.layout().shards();
            if (readPages) bytes += state.layout().bytesOnDisk(state.length());
        }
        boolean last = containers == states.size() && containers < CHECKED_CONTAINERS;
        return new Checked(
                containers,
                shards,
                findings,
                last
                        ? OptionalLong.empty()
                        : OptionalLong.of(states.get(containers - 1).id() + 1));
    }

    /** Only its writer knows where an open container ends, so it is checked up to the end of its shortest file. */
    private ContainerState asWrittenSoFar(ContainerState state) {
        Layout layout = state.layout();
        long shortest = 0;
        for (int index = 0; index < layout.shards(); index++) {
            try {
                long bytes = lengthOf(layout, index);
                if (bytes > 0 && (shortest == 0 || bytes < shortest)) shortest = bytes;
            } catch (IOException _) {
                // The check of that shard says so.
            }
        }
        long stripes = shortest / Page.BYTES / layout.cellPages();
        return new ContainerState(state.stored().toBuilder()
                .setLength(stripes * layout.stripeBytes())
                .build());
    }

    private long lengthOf(Layout layout, int index) throws IOException {
        Entry node = manager.topology().node(layout.nodes().get(index));
        if (node == null || !(node.isUp() || layout.isCold())) throw new IOException("the node is down");
        return shop.nodes().get(node.number()).length(layout.shard(index));
    }

    private void check(ContainerState state, int index, boolean readPages, List<String> findings) {
        int node = state.layout().nodes().get(index);
        ShardId shard = state.layout().shard(index);
        String fault;
        boolean reached = true;
        try {
            fault = faultOf(state, index, readPages);
        } catch (IOException | StoreException e) {
            reached = false;
            fault = "cannot be checked: " + e.getMessage();
        }
        // It may have been moved or deleted meanwhile.
        if (fault == null
                || manager.find(state.id())
                        .filter(now -> now.expects(node, shard))
                        .isEmpty()) return;
        findings.add("%s on %s %s".formatted(shard.fileName(), Reports.nameOf(node), fault));
        if (reached) manager.suspect(List.of(shard));
    }

    private @Nullable String faultOf(ContainerState state, int index, boolean readPages) throws IOException {
        Layout layout = state.layout();
        long expected = layout.shardBytes(state.length());
        long length = lengthOf(layout, index);
        if (Math.max(length, 0) < expected)
            return length < 0 ? "is missing" : "has %d of its %d bytes".formatted(length, expected);
        if (!readPages) return null;
        ShardCheck pages = new ShardCheck(shop, layout, index, state.length());
        for (boolean more = true; more; ) more = pages.step();
        return pages.isSound() ? null : "has a page that is damaged or cannot be read";
    }

    /** Whether the container exists, is not retired, and is open or at least this long. */
    public boolean holds(long container, long length) {
        return manager.find(container)
                .filter(state -> state.isLive() && (!state.isSealed() || state.length() >= length))
                .isPresent();
    }
}
