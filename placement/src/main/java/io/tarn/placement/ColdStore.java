package io.tarn.placement;

import io.tarn.placement.stored.ColdTarget;
import java.io.IOException;
import java.io.InputStream;
import java.util.function.Supplier;

/**
 * An external object store. Calls block, but not for long if it does not answer. An {@link IOException} means that it
 * could not be asked or refused, so nothing is known of the object.
 */
public interface ColdStore {
    /** Stores the whole object or nothing. The bytes may be asked for more than once. An interrupt ends it. */
    void put(ColdTarget target, String name, long length, Supplier<InputStream> bytes) throws IOException;

    /** Returns fewer bytes if the object is short, and none if it is missing. */
    byte[] get(ColdTarget target, String name, long position, int length) throws IOException;

    /** Returns -1 if the object is missing. */
    long length(ColdTarget target, String name) throws IOException;

    /** Succeeds if the object is missing. */
    void delete(ColdTarget target, String name) throws IOException;
}
