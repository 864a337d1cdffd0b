package io.tarn.cluster;

import com.google.protobuf.Empty;
import io.tarn.cluster.proto.JoinRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A folder that should hold a member, and the member that runs from it now. One thread at a time changes it. */
final class Seat implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(Seat.class);
    private static final Duration RETRY_AFTER_FAILURE = Duration.ofSeconds(30);

    private final Host host;
    private final Path dir;
    private final Consumer<Leadership> onLeading;
    private final AtomicBoolean asking = new AtomicBoolean();
    private @Nullable MemberFolder folder;
    private volatile @Nullable Replica replica;
    private volatile MemberFolder.@Nullable Identity identity;
    private volatile @Nullable IOException trouble;
    private volatile boolean removed;
    private boolean setAsideOnce;
    private long retryNanos = System.nanoTime();

    Seat(Host host, Path dir, Consumer<Leadership> onLeading) {
        this.host = host;
        this.dir = dir;
        this.onLeading = onLeading;
    }

    Path dir() {
        return dir;
    }

    @Nullable
    Replica replica() {
        return replica;
    }

    /** Known even while the member is between two runs. */
    MemberFolder.@Nullable Identity identity() {
        return identity;
    }

    /** Why the folder has no running member, if it is not just empty. */
    @Nullable
    IOException trouble() {
        return trouble;
    }

    /** Starts the folder's member, or makes {@code fresh} if it has none. A failure is left in {@link #trouble}. */
    void open(MemberFolder.@Nullable Identity fresh) {
        try {
            if (folder == null) {
                folder = new MemberFolder(dir);
            }
            MemberFolder.Identity found = folder.identity();
            if (found == null && fresh != null) {
                folder.claim(fresh);
                found = fresh;
            }
            identity = found;
            if (found != null) {
                replica = started(new Replica(host, folder, found, onLeading));
            }
            trouble = null;
        } catch (IOException e) {
            trouble = e;
        } catch (RuntimeException e) {
            trouble = new IOException("cannot open the metadata in " + dir + ": " + e.getMessage(), e);
        }
        if (trouble != null) {
            identity = null;
            close();
        }
    }

    private static Replica started(Replica replica) throws IOException {
        try {
            replica.start();
            return replica;
        } catch (IOException | RuntimeException e) {
            replica.close();
            throw e;
        }
    }

    /**
     * Restarts a member that has stopped, and fills an empty or damaged folder.
     *
     * @param led the group, once it has been seen with a leader
     */
    void tend(@Nullable UUID led, LeaderLink link) throws IOException {
        Replica running = replica;
        if (running != null && (removed || running.hasStopped())) {
            replica = null;
            running.failure().ifPresent(cause -> {
                log.error("The metadata member in {} has failed, and will be restarted: {}", dir, cause);
                trouble = new IOException(cause);
                retryNanos = Waits.nanosAfter(RETRY_AFTER_FAILURE);
            });
            running.close();
        } else if (running != null) {
            running.startVotingIfDue();
            running.checkpoints().dropAbandoned();
        }
        if (replica != null || removed || !Waits.isPast(retryNanos) || (led == null && identity == null)) {
            return;
        }
        open(led == null ? null : MemberFolder.Identity.fresh(led, false));
        IOException failure = trouble;
        if (failure != null) {
            retryNanos = Waits.nanosAfter(RETRY_AFTER_FAILURE);
            if (led != null
                    && !(failure instanceof MemberFolder.Refused)
                    && !setAsideOnce
                    && Files.isDirectory(dir)
                    && othersHaveMajority(link)) {
                setAside(failure);
            }
        }
    }

    /** If so they have every committed entry. If not, this folder may be needed, and its trouble may pass. */
    private static boolean othersHaveMajority(LeaderLink link) {
        try {
            link.call(Membership.PROVE_MAJORITY, Empty.getDefaultInstance());
            return true;
        } catch (StoreException _) {
            return false;
        }
    }

    // Only once, or a failing disk would fill up with copies.
    private void setAside(IOException cause) throws IOException {
        setAsideOnce = true;
        Path aside = dir.resolveSibling(dir.getFileName() + ".damaged-" + System.currentTimeMillis());
        Files.move(dir, aside);
        log.warn("Replacing a damaged metadata member ({}). Its files are now in {}", cause.getMessage(), aside);
        retryNanos = System.nanoTime();
    }

    /** Asks the leader in the background to take the member in, unless it is known to be in. */
    void askToJoin(LeaderLink link, List<String> neighbours) {
        Replica running = replica;
        if (running == null || running.isInTouch() || !asking.compareAndSet(false, true)) {
            return;
        }
        JoinRequest request = JoinRequest.newBuilder()
                .setMember(running.id())
                .setAddress(host.address())
                .addAllNeighbours(neighbours)
                .build();
        Thread.startVirtualThread(() -> {
            try {
                if (link.call(Membership.JOIN, request).getRemovedByAdmin()) {
                    log.warn(
                            "The member in {} was removed from its group. To rejoin, stop and delete that folder", dir);
                    removed = true;
                }
            } catch (StoreException e) {
                log.debug("Could not ask to join the {} group: {}", host.name(), e.getMessage());
            } finally {
                asking.set(false);
            }
        });
    }

    @Override
    public void close() {
        Replica running = replica;
        replica = null;
        if (running != null) {
            running.close();
        }
        try {
            if (folder != null) {
                folder.close();
            }
        } catch (IOException e) {
            log.warn("The metadata did not close cleanly", e);
        }
        folder = null;
    }
}
