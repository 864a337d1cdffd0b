package io.tarn.placement;

import io.tarn.ec.Scheme;

/**
 * How an upload's bytes are to be kept in the end. Only uploads with the same goal share a container.
 *
 * @param chosen by the bucket, or taken over by compaction, so the scheme stays when the store's default changes
 */
record Goal(Scheme scheme, boolean chosen) {
    private static final int LARGEST_UNIT_BYTES = 1 << 20;

    int stripeBytes() {
        return Layout.fullStripeBytes(scheme);
    }

    int unitBytes() {
        return LARGEST_UNIT_BYTES - LARGEST_UNIT_BYTES % stripeBytes();
    }
}
