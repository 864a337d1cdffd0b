package io.tarn.placement;

import java.time.Duration;

/**
 * When trouble is noticed and acted on.
 *
 * @param heartbeat how often each process reports; one that misses four in a row is down
 * @param rebuildAfter how long a node may be down before its shards are rebuilt elsewhere; a tenth of this for
 *     containers that are nearly out of spare shards
 * @param scrubEvery how often every page is read and checked
 */
public record HealingConfig(Duration heartbeat, Duration rebuildAfter, Duration scrubEvery) {
    public static final HealingConfig DEFAULT =
            new HealingConfig(Duration.ofSeconds(1), Duration.ofMinutes(10), Duration.ofDays(14));

    public HealingConfig {
        if (!heartbeat.isPositive()) throw new IllegalArgumentException("heartbeats need an interval: " + heartbeat);
        if (rebuildAfter.isNegative()) throw new IllegalArgumentException("negative rebuild delay: " + rebuildAfter);
        if (!scrubEvery.isPositive()) throw new IllegalArgumentException("scrubbing needs an interval: " + scrubEvery);
    }

    /** The silence after which a process is down. */
    Duration patience() {
        return heartbeat.multipliedBy(5);
    }
}
