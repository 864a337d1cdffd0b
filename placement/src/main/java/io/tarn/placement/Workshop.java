package io.tarn.placement;

/** What background jobs share. Each borrows at most two buffers at a time. */
record Workshop(
        ContainerManager manager,
        Nodes nodes,
        Codec codec,
        ContainerReader reader,
        SpaceReserve space,
        BufferPool buffers) {
    /** Two for each job, and one each for the scrubber and a check. */
    private static final int BUFFERS = 2 * Crew.JOBS_PER_PROCESS + 2;

    Workshop(ContainerManager manager, Nodes nodes, Codec codec, ContainerReader reader, SpaceReserve space) {
        this(manager, nodes, codec, reader, space, new BufferPool(BUFFERS));
    }
}
