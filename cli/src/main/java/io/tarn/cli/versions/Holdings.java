package io.tarn.cli.versions;

import io.tarn.gateway.manifest.Manifest;
import java.io.IOException;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** What a store or a folder really holds, in key order. */
interface Holdings {
    /** The size is negative for what is not a plain file. */
    record Item(String key, long size, Digest digest) {}

    @FunctionalInterface
    interface Digest {
        /** The SHA-256 in hex. Tells the listener of each piece that it reads. */
        String compute(LongConsumer readBytes) throws IOException;
    }

    /** Null after the last. */
    @Nullable
    Item next() throws IOException;

    /** What to say of an entry that has no item. */
    default Finding absent(Manifest.Entry entry) {
        return new Finding(Finding.Kind.MISSING, entry.key(), null);
    }
}
