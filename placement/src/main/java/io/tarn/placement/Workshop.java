package io.tarn.placement;

/** What background jobs share. They run one at a time, and each borrows at most two buffers. */
record Workshop(
        ContainerManager manager,
        Nodes nodes,
        Codec codec,
        ContainerReader reader,
        SpaceReserve space,
        BufferPool buffers) {}
