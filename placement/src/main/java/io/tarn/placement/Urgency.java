package io.tarn.placement;

/** Who is writing, which decides how full the disks may get. */
public enum Urgency {
    /** Refused once a disk is down to its reserve. */
    CLIENT,
    /** Work that frees space in the end, and so may use most of the reserve. */
    BACKGROUND
}
