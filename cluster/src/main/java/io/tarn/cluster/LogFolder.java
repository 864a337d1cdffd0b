package io.tarn.cluster;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.zip.CRC32C;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes Ratis's log survive a power cut. Ratis syncs no directory, and refuses to start on a torn last entry.
 *
 * <p>A segment is an 8-byte header, entries (varint length, protobuf, CRC32C of both), then zeros.
 */
final class LogFolder {
    private static final Logger log = LoggerFactory.getLogger(LogFolder.class);
    private static final int HEADER_BYTES = 8;
    private static final byte FIRST_FIELD_TAG = 0x08;
    // The clock that stamps files moves in steps of up to 10 ms, so changes that close may share a time.
    private static final Duration CLOCK_TICK = Duration.ofMillis(10);

    private final Path dir;
    private FileTime seen = FileTime.fromMillis(0);
    private long tickEndNanos;
    private boolean synced;

    LogFolder(Path dir) {
        this.dir = dir;
    }

    /** Call before acting on an entry: it may be the first in a new segment. Returns whether it had to sync. */
    synchronized boolean syncIfChanged() {
        try {
            FileTime changedAt = Files.getLastModifiedTime(dir);
            if (!changedAt.equals(seen)) {
                seen = changedAt;
                tickEndNanos = Waits.nanosAfter(CLOCK_TICK);
                synced = false;
            } else if (synced) {
                return false;
            }
            boolean tickIsOver = Waits.isPast(tickEndNanos);
            DurableFiles.syncDirectory(dir);
            synced = tickIsOver;
            return true;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Cuts off a bad final entry, which was never acknowledged. A bad one with good ones after it is refused. */
    void cutTornEntry() throws IOException {
        if (!Files.isDirectory(dir)) {
            return;
        }
        try (DirectoryStream<Path> segments = Files.newDirectoryStream(dir, "log_inprogress_*")) {
            for (Path segment : segments) {
                cutTornEntry(segment);
            }
        }
    }

    private static void cutTornEntry(Path segment) throws IOException {
        byte[] bytes = Files.readAllBytes(segment);
        int good = HEADER_BYTES;
        for (int end = entryEnd(bytes, good); end > 0; end = entryEnd(bytes, good)) {
            good = end;
        }
        boolean torn = false;
        for (int at = good; at < bytes.length; at++) {
            torn |= bytes[at] != 0;
            if (entryEnd(bytes, at) > 0) {
                throw new IOException("the metadata log " + segment + " is corrupt at byte " + good);
            }
        }
        if (torn) {
            log.warn("Dropping a half-written entry at the end of {}", segment);
            try (FileChannel file = FileChannel.open(segment, StandardOpenOption.WRITE)) {
                file.truncate(good).force(true);
            }
        }
    }

    /** Where the valid entry that starts here ends, or 0. */
    private static int entryEnd(byte[] bytes, int start) {
        int at = start;
        int length = 0;
        for (int shift = 0; at < bytes.length && shift < 28; shift += 7) {
            length |= (bytes[at] & 0x7F) << shift;
            if (bytes[at++] >= 0) {
                break;
            }
        }
        int checksumAt = at + length;
        if (length == 0 || checksumAt + Integer.BYTES > bytes.length || bytes[at] != FIRST_FIELD_TAG) {
            return 0;
        }
        CRC32C crc = new CRC32C();
        crc.update(bytes, start, checksumAt - start);
        return (int) crc.getValue() == ByteBuffer.wrap(bytes).getInt(checksumAt) ? checksumAt + Integer.BYTES : 0;
    }
}
