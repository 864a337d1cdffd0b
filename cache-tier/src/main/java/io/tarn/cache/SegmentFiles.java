package io.tarn.cache;

import io.tarn.cluster.ReadOnlyFile;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntPredicate;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Segments as pairs of files, spread over the folders in turn. Nothing is synced: a record whose data did not reach
 * the disk fails its checksum like any other damage. Any thread may {@link #read}; one calls the rest.
 */
final class SegmentFiles implements Medium, AutoCloseable {
    private record Location(Folder folder, long number) {}

    private record Stored(Location location, ReadOnlyFile data) {}

    private record Open(int segment, Folder folder, FileChannel data, FileChannel index) {}

    private static final Duration SPACE_CHECK_INTERVAL = Duration.ofSeconds(1);

    private final List<Folder> folders;
    private final UUID storeId;
    private final Faults faults;
    private final Map<Integer, Stored> files = new ConcurrentHashMap<>();
    private final ByteBuffer unwrittenRecords = ByteBuffer.allocate(256 * IndexFormat.RECORD_BYTES);

    /** Cleaning reads a segment through this, since small chunks would otherwise cost a disk read each. */
    private final ByteBuffer window = ByteBuffer.allocateDirect(4 * ChunkFormat.CHUNK_BYTES);

    private int windowSegment;
    private int windowOffset;
    private @Nullable Open open;
    private long lastNumber;
    private long spareBytes;
    private long nextSpaceCheckNanos = System.nanoTime();

    SegmentFiles(List<Folder> folders, UUID storeId, Faults faults) {
        this.folders = folders;
        this.storeId = storeId;
        this.faults = faults;
    }

    /** A tenth of the space that would be free without the cache, so that a restart does not shrink it. */
    long defaultSizeBytes() {
        Map<Object, Long> free = new HashMap<>();
        for (Folder folder : folders) {
            faults.attempt("measure " + folder, () -> free.put(folder.fileSystem(), folder.freeBytes()));
        }
        long own = list().stream()
                .mapToLong(at -> at.folder.dataFile(at.number).toFile().length())
                .sum();
        return (own + free.values().stream().mapToLong(Long::longValue).sum()) / 10;
    }

    /** Newest first. */
    private List<Location> list() {
        List<Location> found = new ArrayList<>();
        for (Folder folder : folders) {
            faults.attempt("list " + folder, () -> folder.segments().forEach(n -> found.add(new Location(folder, n))));
        }
        found.sort(Comparator.comparingLong(Location::number).reversed());
        return found;
    }

    /** Takes in what earlier runs left, and deletes what is of no use. */
    void restore(SegmentLog log, LongPredicate wasIssued) {
        for (Location at : list()) {
            lastNumber = Math.max(lastNumber, at.number);
            if (!faults.attempt("use a segment, and discards it", () -> restore(at, log, wasIssued))) deleteFiles(at);
        }
        log.shrinkToSize();
    }

    private void restore(Location at, SegmentLog log, LongPredicate wasIssued) throws IOException {
        Path index = at.folder.indexFile(at.number);
        Path data = at.folder.dataFile(at.number);
        long dataBytes = Files.size(data);
        try (InputStream in = new BufferedInputStream(Files.newInputStream(index))) {
            if (!ByteBuffer.wrap(in.readNBytes(IndexFormat.HEADER_BYTES)).equals(IndexFormat.header(storeId))) {
                throw new IOException(index + " is of another store, or not of format version " + IndexFormat.VERSION);
            }
            ReadOnlyFile reader = new ReadOnlyFile(data);
            Segment segment = log.newSegment();
            files.put(segment.id, new Stored(at, reader));
            faults.attempt("restore all of " + index, () -> {
                for (var row = IndexFormat.readRecord(in); row != null; row = IndexFormat.readRecord(in)) {
                    if (segment.dataBytes + ChunkFormat.storedBytes(row.chunk().length()) > dataBytes) break;
                    log.restore(segment, row.chunk(), row.state(), wasIssued);
                }
                // What no record describes would take space that nothing accounts for.
                truncate(data, segment.dataBytes);
                truncate(index, recordOffset(segment.entries.size()));
            });
        }
    }

    /** Tells the segments that are on the same disk as this path. */
    IntPredicate onDiskOf(Path path) {
        List<Folder> there =
                folders.stream().filter(folder -> folder.sharesDiskWith(path)).toList();
        return segment -> {
            Stored stored = files.get(segment);
            return stored != null && there.contains(stored.location.folder);
        };
    }

    /** Null if the bytes cannot be had, perhaps only because the segment has just been cleaned. */
    @Nullable
    ByteBuffer read(int segment, int offset, ByteBuffer into) {
        Stored stored = files.get(segment);
        if (stored == null) return null;
        try {
            stored.data.read(offset, into);
            return into.flip();
        } catch (IOException e) {
            if (files.containsKey(segment)) faults.report("cannot read", e);
            return null;
        }
    }

    @Override
    public byte @Nullable [] readForMove(int segment, int offset, int storedBytes) {
        if (segment != windowSegment || offset < windowOffset || offset + storedBytes > windowOffset + window.limit()) {
            windowSegment = segment;
            windowOffset = offset;
            if (read(segment, offset, window.clear()) == null) window.limit(0);
            if (window.limit() < storedBytes) return null;
        }
        byte[] stored = new byte[storedBytes];
        window.get(offset - windowOffset, stored);
        return stored;
    }

    @Override
    public long spareBytes() {
        if (System.nanoTime() - nextSpaceCheckNanos >= 0) {
            nextSpaceCheckNanos = System.nanoTime() + SPACE_CHECK_INTERVAL.toNanos();
            spareBytes = folders.stream().mapToLong(Folder::spareBytes).max().orElse(-1);
        }
        return spareBytes;
    }

    private void spaceChanged() {
        nextSpaceCheckNanos = System.nanoTime();
    }

    @Override
    public boolean create(int segment) {
        closeOpen();
        spaceChanged();
        // A folder with a fair part of the most spare space takes its turn; a nearly full one is passed over.
        long enough = Math.clamp(spareBytes() / 2, 0, 1 << 30);
        for (int tries = folders.size(); tries > 0; tries--) {
            Location at = new Location(folders.get(Math.floorMod(++lastNumber, folders.size())), lastNumber);
            if (at.folder.spareBytes() < enough) continue;
            if (faults.attempt("make a segment", () -> create(segment, at))) return true;
            closeOpen();
            deleteFiles(at);
            at.folder.rest();
            spaceChanged();
        }
        return false;
    }

    private void create(int segment, Location at) throws IOException {
        FileChannel index = Folder.openPrivate(at.folder.indexFile(at.number), StandardOpenOption.CREATE_NEW);
        try {
            write(index, IndexFormat.header(storeId));
            Path data = at.folder.dataFile(at.number);
            open = new Open(segment, at.folder, Folder.openPrivate(data, StandardOpenOption.CREATE_NEW), index);
            files.put(segment, new Stored(at, new ReadOnlyFile(data)));
        } finally {
            if (open == null) index.close();
        }
    }

    @Override
    public boolean append(int segment, Chunk chunk, byte[] stored, State state) {
        Open to = open;
        if (to == null) return false;
        ByteBuffer bytes = ByteBuffer.wrap(stored);
        if (!faults.attempt("write", () -> write(to.data, bytes))) {
            faults.attempt("undo a write", () -> to.data.truncate(to.data.size() - bytes.position()));
            giveUp(to);
            return false;
        }
        if (!IndexFormat.putRecord(unwrittenRecords, chunk, state).hasRemaining()) flush();
        return true;
    }

    /** Writes the index records of the chunks appended so far, so that they outlive the process. */
    void flush() {
        Open to = open;
        if (to == null || unwrittenRecords.position() == 0) return;
        boolean written = faults.attempt("write", () -> write(to.index, unwrittenRecords.flip()));
        unwrittenRecords.clear();
        if (!written) giveUp(to);
    }

    private void giveUp(Open failed) {
        closeOpen();
        failed.folder.rest();
        spaceChanged();
    }

    @Override
    public void mark(int segment, int ordinal, Chunk chunk, State state) {
        flush();
        Stored stored = files.get(segment);
        if (stored == null) return;
        Path file = stored.location.folder.indexFile(stored.location.number);
        faults.attempt("update an index", () -> {
            try (FileChannel index = FileChannel.open(file, StandardOpenOption.WRITE)) {
                ByteBuffer record = IndexFormat.putRecord(ByteBuffer.allocate(IndexFormat.RECORD_BYTES), chunk, state);
                write(index.position(recordOffset(ordinal)), record.flip());
            }
        });
    }

    @Override
    public void delete(int segment) {
        flush(); // The chunks that moved out must be on record first.
        if (open != null && open.segment == segment) closeOpen();
        Stored stored = files.remove(segment);
        if (stored == null) return;
        faults.attempt("close a segment", stored.data::close);
        deleteFiles(stored.location);
        spaceChanged();
    }

    private void deleteFiles(Location at) {
        faults.attempt("delete a segment", () -> {
            Files.deleteIfExists(at.folder.indexFile(at.number));
            Files.deleteIfExists(at.folder.dataFile(at.number));
        });
    }

    private void closeOpen() {
        flush();
        if (open == null) return;
        faults.attempt("close a segment", open.data::close);
        faults.attempt("close a segment", open.index::close);
        open = null;
    }

    @Override
    public void close() {
        closeOpen();
        files.values().forEach(stored -> faults.attempt("close a segment", stored.data::close));
        files.clear();
        folders.forEach(folder -> faults.attempt("unlock " + folder, folder::close));
    }

    private static long recordOffset(int ordinal) {
        return IndexFormat.HEADER_BYTES + (long) ordinal * IndexFormat.RECORD_BYTES;
    }

    private static void write(FileChannel channel, ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) channel.write(bytes);
    }

    private static void truncate(Path file, long size) throws IOException {
        if (Files.size(file) <= size) return;
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            channel.truncate(size);
        }
    }
}
