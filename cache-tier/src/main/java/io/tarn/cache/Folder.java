package io.tarn.cache;

import io.tarn.cluster.DurableFiles;
import io.tarn.cluster.StoreException;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One cache folder, locked against other servers. Only files named as below are ever touched. */
final class Folder implements Closeable {
    private static final Pattern OWN_FILE = Pattern.compile("tarn-cache-[0-7][0-9a-f]{15}\\.(data|index)");
    private static final Duration REST_AFTER_FAULT = Duration.ofSeconds(10);

    /** Closing any channel to a file drops this process's lock on it, so a second one must never be opened. */
    private static final Set<Path> LOCKED_HERE = ConcurrentHashMap.newKeySet();

    private final Path dir;
    private final long headroomBytes;
    private final FileChannel lock;
    private long restsUntilNanos = System.nanoTime();

    /** @throws StoreException if another server uses the folder */
    Folder(Path path, long headroomBytes) throws IOException {
        this.headroomBytes = headroomBytes;
        DurableFiles.createDirectories(path);
        dir = path.toRealPath();
        if (!LOCKED_HERE.add(dir)) throw inUse();
        try {
            lock = openPrivate(dir.resolve("tarn-cache.lock"), StandardOpenOption.CREATE);
            if (lock.tryLock() == null) {
                lock.close();
                throw inUse();
            }
        } catch (IOException | RuntimeException e) {
            LOCKED_HERE.remove(dir);
            throw e;
        }
    }

    private StoreException inUse() {
        return new StoreException(
                StoreException.Reason.CONFLICT, "The cache folder " + dir + " is in use by another server");
    }

    static FileChannel openPrivate(Path file, StandardOpenOption creation) throws IOException {
        return FileChannel.open(
                file,
                Set.of(creation, StandardOpenOption.WRITE),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    }

    Path dataFile(long number) {
        return dir.resolve("tarn-cache-%016x.data".formatted(number));
    }

    Path indexFile(long number) {
        return dir.resolve("tarn-cache-%016x.index".formatted(number));
    }

    /** The numbers of the segments that have either file here. */
    List<Long> segments() throws IOException {
        try (Stream<Path> files = Files.list(dir)) {
            return files.map(file -> file.getFileName().toString())
                    .filter(name -> OWN_FILE.matcher(name).matches())
                    .map(name -> Long.parseLong(name, name.lastIndexOf('-') + 1, name.indexOf('.'), 16))
                    .distinct()
                    .toList();
        }
    }

    Object fileSystem() throws IOException {
        return Files.getAttribute(dir, "unix:dev");
    }

    boolean sharesDiskWith(Path path) {
        try {
            return fileSystem().equals(Files.getAttribute(path, "unix:dev"));
        } catch (IOException _) {
            return false; // One of them has vanished.
        }
    }

    long freeBytes() {
        return dir.toFile().getUsableSpace();
    }

    /** Free space less a headroom, because the store's own data may share the disk. Negative if none can be written. */
    long spareBytes() {
        File file = dir.toFile();
        if (System.nanoTime() - restsUntilNanos < 0 || !file.isDirectory()) return -1;
        return Math.max(0, freeBytes() - Math.min(headroomBytes, file.getTotalSpace() / 4));
    }

    void rest() {
        restsUntilNanos = System.nanoTime() + REST_AFTER_FAULT.toNanos();
    }

    @Override
    public void close() throws IOException {
        try {
            lock.close();
        } finally {
            LOCKED_HERE.remove(dir);
        }
    }

    @Override
    public String toString() {
        return dir.toString();
    }
}
