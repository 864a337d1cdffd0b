package io.tarn.objects;

import io.tarn.metadata.Namespace;
import io.tarn.placement.ContainerLease;
import java.time.Duration;
import java.util.function.Supplier;

/** This process's right to commit to the containers that it opens. Taking it fences the process that ran before. */
public final class WriterLease implements ContainerLease {
    static final Duration RENEWAL = Duration.ofSeconds(15);

    private final Supplier<Namespace> namespace;
    private final String writer;
    private final Duration renewal;
    private long lease;
    private long renewedNanos;
    private int renewalsAsLeader;

    WriterLease(Supplier<Namespace> namespace, String writer, Duration renewal) {
        this.renewal = renewal;
        this.namespace = namespace;
        this.writer = writer;
    }

    @Override
    public long open() {
        return namespace.get().containers().open(current());
    }

    @Override
    public void seal(long container, long length) {
        namespace.get().containers().seal(container, length);
    }

    /** Takes or renews the lease as needed. If it had ended, {@code onLoss} runs before a new one is taken. */
    void keep(Runnable onLoss) {
        long held = current();
        if (!namespace.get().leases().isHeld(held)) {
            onLoss.run();
            forget();
        } else if (System.nanoTime() - renewedNanos > renewal.toNanos()) {
            namespace.get().leases().renew(held);
            if (System.nanoTime() - renewedNanos > 2 * renewal.toNanos()) {
                renewalsAsLeader = 0;
            }
            renewedNanos = System.nanoTime();
            expireOthers();
        }
    }

    /** Nobody could renew while there was no leader, so a new one, or one that is back, first gives them time to. */
    private void expireOthers() {
        renewalsAsLeader = namespace.get().leads() ? renewalsAsLeader + 1 : 0;
        if (renewalsAsLeader > 1) {
            namespace.get().leases().expire(renewal.multipliedBy(4));
        }
    }

    private synchronized void forget() {
        lease = 0;
    }

    private synchronized long current() {
        if (lease == 0) {
            lease = namespace.get().leases().take(writer);
        }
        return lease;
    }
}
