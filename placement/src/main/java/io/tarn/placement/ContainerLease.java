package io.tarn.placement;

/** The writer's lease from the namespace manager, which names containers and records where they end. */
public interface ContainerLease {
    /** Returns an id that has never been used. */
    long open();

    /** Records that nothing will be committed past {@code length}. Repeated if it throws. */
    void seal(long container, long length);
}
