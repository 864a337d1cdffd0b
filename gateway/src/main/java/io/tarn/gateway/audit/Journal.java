package io.tarn.gateway.audit;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lines in a rotated file, and how far they have been delivered.
 *
 * <p>Lines are appended to FILE. When it is full it becomes FILE.N, with N rising from 1, and the oldest is removed. A
 * position is a segment's N and an offset, and FILE counts as the N that it will get, so rotation moves no position.
 */
final class Journal implements Closeable {
    static final int SEGMENTS = 8;
    private static final String CURSOR_VERSION = "1";

    record Position(long segment, long offset) {}

    /** Whole lines, and where they end. */
    @SuppressWarnings("ArrayRecordComponent")
    record Batch(byte[] lines, Position end) {}

    private final Path file;
    private final Path cursorFile;
    private final long segmentBytes;
    private long segment;
    private @Nullable RandomAccessFile out;
    private Position delivered;
    private long rotatedOut;

    Journal(Path file, Path cursorFile, long segmentBytes) throws IOException {
        this.file = file;
        this.cursorFile = cursorFile;
        this.segmentBytes = segmentBytes;
        String start = file.getFileName() + ".";
        try (Stream<Path> siblings = Files.list(file.getParent())) {
            segment = 1
                    + siblings.map(path -> path.getFileName().toString())
                            .filter(name -> name.startsWith(start))
                            .map(name -> name.substring(start.length()))
                            .filter(number -> number.matches("[0-9]{1,18}"))
                            .mapToLong(Long::parseLong)
                            .max()
                            .orElse(0);
        }
        long length = output().length();
        delivered = readCursor();
        // The files were cleared away, so all that is in them now is new.
        if (delivered.segment > segment || (delivered.segment == segment && delivered.offset > length)) {
            markDelivered(new Position(segment, 0));
        }
    }

    private Position readCursor() throws IOException {
        String text = Files.exists(cursorFile) ? Files.readString(cursorFile, US_ASCII) : CURSOR_VERSION + " 1 0";
        if (!text.matches(CURSOR_VERSION + "( [0-9]{1,18}){2}")) {
            throw new IOException(cursorFile + " is not of version " + CURSOR_VERSION
                    + "; remove it to deliver the audit log again from its start");
        }
        String[] words = text.split(" ", 3);
        return new Position(Long.parseLong(words[1]), Long.parseLong(words[2]));
    }

    /** Opens FILE if need be, and cuts off what a crash or a full disk left of a last line. */
    private RandomAccessFile output() throws IOException {
        if (out == null) {
            RandomAccessFile opened = new RandomAccessFile(file.toFile(), "rw");
            out = opened;
            long end = opened.length();
            for (; end > 0; end--) {
                opened.seek(end - 1);
                if (opened.read() == '\n') {
                    break;
                }
            }
            opened.setLength(end);
            opened.seek(end);
            sync(file.resolveSibling("."));
        }
        return out;
    }

    /** Returns once the lines are on the disk. */
    synchronized void append(String lines) throws IOException {
        try {
            if (output().length() >= segmentBytes) {
                rotate();
            }
            output().write(lines.getBytes(US_ASCII));
            output().getFD().sync();
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    private void rotate() throws IOException {
        close();
        Files.move(file, pathOf(segment));
        segment++;
        long oldest = segment - SEGMENTS;
        Path path = pathOf(oldest);
        if (oldest >= delivered.segment && Files.exists(path)) {
            byte[] lost = read(path, oldest == delivered.segment ? delivered.offset : 0, Integer.MAX_VALUE);
            for (byte each : lost) {
                rotatedOut += each == '\n' ? 1 : 0;
            }
        }
        Files.deleteIfExists(path);
    }

    /** How many lines were removed undelivered since the last call. */
    synchronized long takeRotatedOut() {
        long count = rotatedOut;
        rotatedOut = 0;
        return count;
    }

    /** The oldest lines that are not delivered, if there are any. No line may be longer than the limit. */
    synchronized @Nullable Batch undelivered(int mostBytes) throws IOException {
        for (long at = Math.max(delivered.segment, segment - SEGMENTS + 1); at <= segment; at++) {
            Path path = at == segment ? file : pathOf(at);
            long offset = at == delivered.segment ? delivered.offset : 0;
            byte[] bytes = Files.exists(path) ? read(path, offset, mostBytes) : new byte[0];
            int end = bytes.length;
            while (end > 0 && bytes[end - 1] != '\n') {
                end--;
            }
            if (end > 0) {
                return new Batch(Arrays.copyOf(bytes, end), new Position(at, offset + end));
            }
        }
        return null;
    }

    /** The newest whole lines before the place, if any are kept. No line may be longer than the limit. */
    synchronized @Nullable Batch before(Position place, int mostBytes) throws IOException {
        for (long at = Math.min(place.segment, segment); at > segment - SEGMENTS; at--) {
            Path path = at == segment ? file : pathOf(at);
            long length = Files.exists(path) ? Files.size(path) : 0;
            long end = at == place.segment ? Math.min(place.offset, length) : length;
            if (end > 0) {
                long offset = Math.max(0, end - mostBytes);
                byte[] bytes = read(path, offset, (int) (end - offset));
                int start = 0;
                while (offset > 0 && start < bytes.length && (start == 0 || bytes[start - 1] != '\n')) {
                    start++;
                }
                return new Batch(Arrays.copyOfRange(bytes, start, bytes.length), new Position(at, end));
            }
        }
        return null;
    }

    synchronized void markDelivered(Position end) throws IOException {
        delivered = end;
        Path draft = cursorFile.resolveSibling(cursorFile.getFileName() + ".new");
        Files.writeString(draft, CURSOR_VERSION + " " + end.segment + " " + end.offset);
        sync(draft);
        Files.move(draft, cursorFile, StandardCopyOption.ATOMIC_MOVE);
    }

    private Path pathOf(long number) {
        return file.resolveSibling(file.getFileName() + "." + number);
    }

    private static byte[] read(Path path, long offset, int mostBytes) throws IOException {
        try (RandomAccessFile in = new RandomAccessFile(path.toFile(), "r")) {
            byte[] bytes = new byte[Math.clamp(in.length() - offset, 0, mostBytes)];
            in.seek(offset);
            in.readFully(bytes);
            return bytes;
        }
    }

    static void sync(Path fileOrFolder) throws IOException {
        try (FileChannel channel = FileChannel.open(fileOrFolder)) {
            channel.force(true);
        }
    }

    @Override
    public synchronized void close() throws IOException {
        RandomAccessFile open = out;
        out = null;
        if (open != null) {
            open.close();
        }
    }
}
