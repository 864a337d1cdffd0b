package io.tarn.cluster;

import com.google.protobuf.ByteString;
import io.tarn.cluster.proto.FetchReply;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** All the rows from one key up to but not including another, as they were at a log index. */
final class Span {
    private static final long OVERHEAD_BYTES = 160;
    private static final long ROW_OVERHEAD_BYTES = 48;

    final byte[] from;
    final byte[] to;
    final long index;
    final byte[][] keys;
    final byte[][] values;
    // A hint for eviction, so races do no harm.
    boolean used;

    Span(byte[] from, byte[] to, long index, FetchReply reply) {
        this.keys = reply.getKeysList().stream().map(ByteString::toByteArray).toArray(byte[][]::new);
        this.values =
                reply.getValuesList().stream().map(ByteString::toByteArray).toArray(byte[][]::new);
        this.from = from.clone();
        this.to = reply.getMore() ? Key.after(keys[keys.length - 1]) : to.clone();
        this.index = index;
    }

    boolean endsAfter(byte[] key) {
        return Arrays.compareUnsigned(key, to) < 0;
    }

    /** The place of the first row at or after the key. */
    int placeOf(byte[] key) {
        int found = Arrays.binarySearch(keys, key, Arrays::compareUnsigned);
        return found < 0 ? -found - 1 : found;
    }

    byte @Nullable [] get(byte[] key) {
        int place = placeOf(key);
        return place < keys.length && Arrays.equals(keys[place], key) ? values[place] : null;
    }

    long bytes() {
        long bytes = OVERHEAD_BYTES + from.length + to.length;
        for (int i = 0; i < keys.length; i++) {
            bytes += ROW_OVERHEAD_BYTES + keys[i].length + values[i].length;
        }
        return bytes;
    }
}
