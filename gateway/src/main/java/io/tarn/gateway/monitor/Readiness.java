package io.tarn.gateway.monitor;

import io.tarn.cluster.Member;
import io.tarn.objects.ClusterControl;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Whether a process that has started should get requests, and a rolling restart may go on to the next.
 *
 * <p>It first becomes ready once its metadata members have caught up: stopping another before then would cost the
 * majority. From then on it only needs the namespace's leader, without which no request succeeds. A failed disk does
 * not count, as it would hold up every later restart.
 */
final class Readiness {
    /** A busy member is always a few entries behind. */
    private static final long MOST_LAG_ENTRIES = 100;

    /** Kubernetes gives a probe one second. */
    private static final Duration PATIENCE = Duration.ofMillis(500);

    /** Anyone may probe, so the leader is asked no more often than this. */
    private static final Duration FRESH = Duration.ofSeconds(1);

    /** Longer than an election, which would otherwise take every gateway out of service at once. */
    private static final Duration GRACE = Duration.ofSeconds(15);

    private final ClusterControl cluster;
    private final String self;
    private final Inquiry<Boolean> check = new Inquiry<>(this::check);
    private volatile boolean caughtUp;
    private volatile long heardNanos = System.nanoTime() - GRACE.toNanos();

    Readiness(ClusterControl cluster, String self) {
        this.cluster = cluster;
        this.self = self;
    }

    Optional<String> obstacle() {
        if (!heardWithin(FRESH)) {
            var _ = Inquiry.await(check.ask(), System.nanoTime() + PATIENCE.toNanos());
        }
        if (!heardWithin(GRACE)) {
            return Optional.of("The metadata has no leader in reach: see 'tarn status'.");
        }
        return caughtUp ? Optional.empty() : Optional.of("Its metadata members are catching up.");
    }

    private boolean heardWithin(Duration time) {
        return System.nanoTime() - heardNanos < time.toNanos();
    }

    private boolean check() {
        List<Member> names = cluster.namespaceMembers();
        if (!caughtUp) {
            caughtUp = keepsUp(names, self) && keepsUp(cluster.containerMembers(), self);
        }
        heardNanos = System.nanoTime();
        return caughtUp;
    }

    /** A process with a member on each of several disks needs only one of them. */
    static boolean keepsUp(List<Member> members, String address) {
        List<Member> own =
                members.stream().filter(m -> m.address().equals(address)).toList();
        return own.isEmpty() || own.stream().anyMatch(m -> m.reachable() && m.lag() <= MOST_LAG_ENTRIES);
    }
}
