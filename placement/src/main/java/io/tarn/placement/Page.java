package io.tarn.placement;

import java.nio.ByteBuffer;
import java.util.UUID;
import java.util.zip.CRC32C;

/**
 * The unit of checksumming. Its version is the one in the node's identity file.
 *
 * <pre>
 * | payload: 4092 bytes | CRC32C(payload) ^ salt ^ row: 4 bytes, big-endian |
 * </pre>
 *
 * The salt names the shard and the row is the page's place in it, so a sound page in the wrong place fails its check.
 */
final class Page {
    static final int BYTES = 4096;
    static final int PAYLOAD_BYTES = BYTES - Integer.BYTES;

    private Page() {}

    static int salt(UUID store, ShardId shard) {
        CRC32C crc = new CRC32C();
        crc.update(ByteBuffer.allocate(32)
                .putLong(store.getMostSignificantBits())
                .putLong(store.getLeastSignificantBits())
                .putLong(shard.container())
                .putInt(shard.generation())
                .putInt(shard.index())
                .flip());
        return (int) crc.getValue();
    }

    /** Writes the checksum of the page that starts at {@code at}. Moves the buffer's position and limit. */
    static void stamp(ByteBuffer pages, int at, int salt, long row) {
        int checksum = checksum(pages, at, salt, row);
        pages.putInt(at + PAYLOAD_BYTES, checksum);
    }

    /** Checks the page that starts at {@code at}. Moves the buffer's position and limit. */
    static boolean isSound(ByteBuffer pages, int at, int salt, long row) {
        return checksum(pages, at, salt, row) == pages.getInt(at + PAYLOAD_BYTES);
    }

    private static int checksum(ByteBuffer pages, int at, int salt, long row) {
        CRC32C crc = new CRC32C();
        crc.update(pages.limit(at + PAYLOAD_BYTES).position(at));
        pages.clear();
        return (int) crc.getValue() ^ salt ^ (int) row;
    }
}
