package io.tarn.placement;

/** Background work on one container, done a slice at a time. */
interface Job extends AutoCloseable {
    /** The most that a slice reads or writes, give or take parity: a few milliseconds of disk time. */
    int SLICE_BYTES = 2 << 20;

    /** Does the next slice, and returns whether more remain. */
    boolean step();

    /** Cleans up, whether or not the job is complete. */
    @Override
    void close();
}
