package io.tarn.cluster;

import com.google.protobuf.Parser;

/** Walks rows in key order. It starts on the first. */
public interface Cursor extends AutoCloseable {
    boolean valid();

    byte[] key();

    byte[] value();

    void next();

    /** Moves forward to the first row at or after the key. */
    void seek(byte[] key);

    default <T> T value(Parser<T> parser) {
        return View.parse(value(), parser);
    }

    @Override
    void close();
}
