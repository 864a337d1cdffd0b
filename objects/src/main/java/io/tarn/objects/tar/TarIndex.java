package io.tarn.objects.tar;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.objects.ByteRange;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Where an archive's regular files are, by name. A leading {@code ./} is ignored, and of two files with one name the
 * later wins, as when extracting. It is one array, the same in memory as in the cache:
 *
 * <pre>
 * | offset: 8 | size: 8 | name's length: 4 | name | ...   in the archive's order
 * | where a record starts: 4 | ...                        in the order of the names
 * | how many: 4 |
 * </pre>
 */
public final class TarIndex {
    public static final int VERSION = 1;
    public static final int MOST_BYTES = 8 << 20;

    private static final int SIZE_AT = 8;
    private static final int NAME_LENGTH_AT = 16;
    private static final int NAME_AT = 20;

    private final ByteBuffer data;

    /** Takes what {@link #bytes} gave. */
    public TarIndex(byte[] bytes) {
        data = ByteBuffer.wrap(bytes);
    }

    /** Not a copy. */
    public byte[] bytes() {
        return data.array();
    }

    public @Nullable ByteRange find(String member) {
        byte[] name = withoutDot(member.getBytes(UTF_8));
        int end = data.limit() - Integer.BYTES;
        int count = data.getInt(end);
        int table = end - count * Integer.BYTES;
        ByteRange found = null;
        for (int low = 0, high = count; low < high; ) {
            int middle = (low + high) >>> 1;
            int at = data.getInt(table + middle * Integer.BYTES);
            int order = compare(data, at, name, 0, name.length);
            if (order == 0) {
                found = new ByteRange(data.getLong(at), data.getLong(at + SIZE_AT));
            }
            if (order <= 0) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return found;
    }

    @SuppressWarnings("ByteBufferBackingArray") // Both callers' buffers are whole arrays.
    private static int compare(ByteBuffer records, int at, byte[] name, int from, int to) {
        return Arrays.compare(records.array(), at + NAME_AT, endOf(records, at), name, from, to);
    }

    private static int endOf(ByteBuffer records, int at) {
        return at + NAME_AT + records.getInt(at + NAME_LENGTH_AT);
    }

    private static byte[] withoutDot(byte[] name) {
        return name.length >= 2 && name[0] == '.' && name[1] == '/' ? Arrays.copyOfRange(name, 2, name.length) : name;
    }

    static final class Builder {
        private ByteBuffer records = ByteBuffer.allocate(4096);
        private int count;

        void add(byte[] member, long offset, long size) {
            byte[] name = withoutDot(member);
            int needed = records.position() + NAME_AT + name.length;
            if (needed + (++count + 1) * Integer.BYTES > MOST_BYTES) {
                throw TarScanner.refusal("its index, of 24 bytes and the name for each file, would exceed 8 MiB");
            }
            if (needed > records.capacity()) {
                records = ByteBuffer.allocate(Math.min(2 * needed, MOST_BYTES)).put(records.flip());
            }
            records.putLong(offset).putLong(size).putInt(name.length).put(name);
        }

        TarIndex build() {
            Integer[] starts = new Integer[count];
            for (int i = 0, at = 0; i < count; i++, at = endOf(records, at)) {
                starts[i] = at;
            }
            Arrays.sort(starts, (a, b) -> compare(records, a, records.array(), b + NAME_AT, endOf(records, b)));
            ByteBuffer index = ByteBuffer.allocate(records.position() + (count + 1) * Integer.BYTES);
            index.put(records.flip());
            Arrays.stream(starts).forEach(index::putInt);
            return new TarIndex(index.putInt(count).array());
        }
    }
}
