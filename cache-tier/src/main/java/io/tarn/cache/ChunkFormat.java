package io.tarn.cache;

import java.nio.ByteBuffer;
import java.util.UUID;
import java.util.zip.CRC32C;

/**
 * A chunk as it is kept, on disk and in memory alike: blocks of 16 KiB, each followed by four bytes of checksum. The
 * checksum is the block's CRC32C, XORed with a hash of store, blob, chunk and block, so that good bytes in the wrong
 * place fail too.
 */
final class ChunkFormat {
    static final int CHUNK_BYTES = 256 << 10;
    private static final int BLOCK_BYTES = 16 << 10;
    private static final int STORED_BLOCK_BYTES = BLOCK_BYTES + Integer.BYTES;
    static final int STORED_CHUNK_BYTES = storedBytes(CHUNK_BYTES);

    private final long salt;

    ChunkFormat(UUID storeId) {
        salt = storeId.getMostSignificantBits() * 31 + storeId.getLeastSignificantBits();
    }

    static int storedBytes(int length) {
        return length + Math.ceilDiv(length, BLOCK_BYTES) * Integer.BYTES;
    }

    /** Where the stored block that holds this byte begins. */
    static int storedStart(int from) {
        return from / BLOCK_BYTES * STORED_BLOCK_BYTES;
    }

    /** Where the stored block that holds the byte before this one ends. */
    static int storedEnd(Chunk chunk, int to) {
        return Math.min(storedBytes(chunk.length()), Math.ceilDiv(to, BLOCK_BYTES) * STORED_BLOCK_BYTES);
    }

    byte[] encode(Chunk chunk, ByteBuffer plain) {
        byte[] stored = new byte[storedBytes(chunk.length())];
        ByteBuffer view = ByteBuffer.wrap(stored);
        for (int start = 0; start < chunk.length(); start += BLOCK_BYTES) {
            int length = Math.min(BLOCK_BYTES, chunk.length() - start);
            int at = storedStart(start);
            plain.get(start, stored, at, length);
            view.putInt(at + length, checksum(chunk, start, view.slice(at, length)));
        }
        return stored;
    }

    /**
     * Checks and appends bytes {@code from} to {@code to} of the chunk. On failure the position of {@code into} stays.
     *
     * @param stored the stored form, from its byte {@code skipped} on
     */
    boolean decode(Chunk chunk, ByteBuffer stored, int skipped, int from, int to, ByteBuffer into) {
        for (int start = from - from % BLOCK_BYTES; start < to; start += BLOCK_BYTES) {
            int length = Math.min(BLOCK_BYTES, chunk.length() - start);
            int at = storedStart(start) - skipped;
            if (stored.getInt(at + length) != checksum(chunk, start, stored.slice(at, length))) return false;
            int first = Math.max(from, start);
            into.put(into.position() + first - from, stored, at + first - start, Math.min(to, start + length) - first);
        }
        into.position(into.position() + to - from);
        return true;
    }

    private int checksum(Chunk chunk, int start, ByteBuffer block) {
        CRC32C crc = new CRC32C();
        crc.update(block);
        return (int) (crc.getValue() ^ (((chunk.hash() ^ salt) + start) * 0x9E3779B97F4A7C15L) >>> 32);
    }
}
