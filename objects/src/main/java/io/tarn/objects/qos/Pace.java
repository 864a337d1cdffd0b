package io.tarn.objects.qos;

/** What whoever moves a request's bytes tells the scheduler. A {@link Ticket} waits in these; by default none does. */
public interface Pace {
    /** For a request that is not scheduled, or not yet. */
    Pace FREE = new Pace() {};

    /** If not, every call returns at once. That can change at any time. */
    default boolean isMetered() {
        return false;
    }

    /** Counts a piece of an upload, and waits until it may be stored. */
    default void received(int bytes) {}

    /** Waits until the next piece of a reply may be read. */
    default void beforeSending(long bytesLeft) {}

    /** Counts a piece of the reply, and returns what ends its turn: for any thread to run, once. */
    default Runnable sending(int bytes) {
        return () -> {};
    }

    /** Call it before waiting for the client. */
    default void endTurn() {}

    /** For a request that turned out not to be allowed. */
    default void refund() {}

    default void close() {}
}
