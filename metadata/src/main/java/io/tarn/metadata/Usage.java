package io.tarn.metadata;

import io.tarn.metadata.proto.Totals;

/**
 * What a bucket or snapshot holds, in the sizes that clients see. What only its snapshots keep is left out.
 *
 * @param uploadBytes in the parts of unfinished multipart uploads
 */
public record Usage(Totals totals, long uploadBytes) {
    /** Of all versions and unfinished parts. */
    public long bytes() {
        return totals.getBytes() + totals.getVersionBytes() + uploadBytes;
    }

    /** Versions and delete markers. */
    public long objects() {
        return totals.getObjects() + totals.getVersions();
    }
}
