package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.util.List;
import java.util.OptionalLong;

/**
 * What an operator can ask of the container manager, from any process. A <em>target</em> is a node's number, or a
 * process's {@code HOST:PORT} for all its nodes. Changes return the numbers of the nodes that they apply to.
 */
public final class ClusterAdmin {
    /**
     * One page of a check.
     *
     * @param findings a sentence for each shard that is not as it should be
     * @param next where the next page starts, unless this was the last
     */
    public record Checked(long containers, long shards, List<String> findings, OptionalLong next) {}

    ClusterAdmin(ContainerManager manager) {}

    public ClusterReport report() {
        throw unfinished();
    }

    /** Starts moving every shard off the target. */
    public List<Integer> drain(String target) {
        throw unfinished();
    }

    /** Lets the target be away without a rebuild. Refused with {@code CONFLICT} if data would be unreadable. */
    public List<Integer> maintenance(String target) {
        throw unfinished();
    }

    /** Ends maintenance or draining. */
    public List<Integer> resume(String target) {
        throw unfinished();
    }

    /** Removes drained or dead nodes for good. */
    public List<Integer> forget(String target) {
        throw unfinished();
    }

    /** Checks some seconds' worth of containers, from 0 on: each shard's size, or every page. Damage is then repaired. */
    public Checked check(long from, boolean readPages) {
        throw unfinished();
    }

    /** Whether the container exists, is not retired, and is open or at least this long. */
    public boolean holds(long container, long length) {
        throw unfinished();
    }

    private static StoreException unfinished() {
        return new StoreException(Reason.UNAVAILABLE, "Cluster administration is not implemented");
    }
}
