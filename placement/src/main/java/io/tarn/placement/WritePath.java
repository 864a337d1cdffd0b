package io.tarn.placement;

/** What all uploads share. */
record WritePath(
        OpenContainers containers, GroupCommit groupCommit, SpaceReserve space, BufferPool buffers, int stripeBytes) {
    /** Units being encoded or written at once: enough to keep the disks' queues full, at about 2 MiB each. */
    static final int UNITS_IN_FLIGHT = 12;

    private static final int LARGEST_UNIT_BYTES = 1 << 20;

    int unitBytes() {
        return LARGEST_UNIT_BYTES - LARGEST_UNIT_BYTES % stripeBytes;
    }
}
