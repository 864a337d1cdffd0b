package io.tarn.placement;

import io.tarn.ec.Scheme;
import io.tarn.placement.stored.Tier;
import org.jspecify.annotations.Nullable;

/**
 * How an upload's bytes are to be kept in the end. Only uploads with the same goal share a container.
 *
 * @param scheme as far as the tier's class has room for it
 * @param chosen by the bucket, or taken over by compaction, so that it stays when the store's default changes
 * @param pinned to the tier, whatever the policy says
 */
record Goal(Scheme scheme, @Nullable Scheme chosen, Tier tier, boolean pinned) {
    private static final int LARGEST_UNIT_BYTES = 1 << 20;

    int stripeBytes() {
        return Layout.fullStripeBytes(scheme);
    }

    int unitBytes() {
        return LARGEST_UNIT_BYTES - LARGEST_UNIT_BYTES % stripeBytes();
    }
}
