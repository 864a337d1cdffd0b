package io.tarn.placement;

/**
 * The state of the containers.
 *
 * @param containers all that still have files, retired ones included
 * @param awaitingReencoding sealed ones that have another scheme than they should
 * @param awaitingRepair those with known or suspected damage
 * @param beyondRepair those in which the last repair met pages that it could not rebuild
 * @param bytesOnDisk the size of all shard files, parity and checksums included
 */
public record Stats(
        long containers, long awaitingReencoding, long awaitingRepair, long beyondRepair, long bytesOnDisk) {}
