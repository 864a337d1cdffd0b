package io.tarn.cache;

import io.tarn.cache.Medium.State;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A segment's index file. Records are in the order of the chunks in the data file, so offsets follow from lengths.
 *
 * <pre>
 * header  | "TRNC" | version: 4 | store ID: 16 |
 * record  | blob: 8 | chunk index: 4 | state: 1 | length: 3 | CRC32C of these: 4 |
 * </pre>
 */
final class IndexFormat {
    static final int HEADER_BYTES = 24;
    static final int RECORD_BYTES = 20;
    private static final int MAGIC = 0x54524E43;
    static final int VERSION = 1;
    private static final List<State> STATES = List.of(State.CACHED, State.PINNED, State.REMOVED);

    record Row(Chunk chunk, State state) {}

    private IndexFormat() {}

    static ByteBuffer header(UUID storeId) {
        return ByteBuffer.allocate(HEADER_BYTES)
                .putInt(MAGIC)
                .putInt(VERSION)
                .putLong(storeId.getMostSignificantBits())
                .putLong(storeId.getLeastSignificantBits())
                .flip();
    }

    static ByteBuffer putRecord(ByteBuffer out, Chunk chunk, State state) {
        int start = out.position();
        out.putLong(chunk.blob()).putInt(chunk.index()).putInt(STATES.indexOf(state) << 24 | chunk.length());
        return out.putInt(checksum(out, start));
    }

    /** Null at the end, and at a record that is torn or damaged. */
    static @Nullable Row readRecord(InputStream in) throws IOException {
        ByteBuffer record = ByteBuffer.wrap(in.readNBytes(RECORD_BYTES));
        if (record.remaining() < RECORD_BYTES) return null;
        long blob = record.getLong();
        int index = record.getInt();
        int packed = record.getInt();
        int code = packed >>> 24;
        int length = packed & 0xFFFFFF;
        boolean valid = code < STATES.size() && length > 0 && length <= ChunkFormat.CHUNK_BYTES;
        if (!valid || record.getInt() != checksum(record, 0)) return null;
        return new Row(new Chunk(blob, index, length), STATES.get(code));
    }

    private static int checksum(ByteBuffer buffer, int start) {
        CRC32C crc = new CRC32C();
        crc.update(buffer.slice(start, RECORD_BYTES - Integer.BYTES));
        return (int) crc.getValue();
    }
}
