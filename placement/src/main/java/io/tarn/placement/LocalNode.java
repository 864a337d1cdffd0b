package io.tarn.placement;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.tarn.cluster.DurableFiles;
import io.tarn.cluster.ReadOnlyFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A node in a folder of this machine. Writes bypass the page cache, where they would only be copied and then wait for
 * the sync; reads use it.
 *
 * <p>Readers share open files. One that is evicted just before a read refuses it, and the reader opens it again.
 */
final class LocalNode implements Folder {
    private static final Logger LOG = LoggerFactory.getLogger(LocalNode.class);

    /** 64 GiB of full containers. Past that, a miss costs one open. */
    private static final int OPEN_FILES = 256;

    private static final int REOPEN_ATTEMPTS = 100;
    private static final int LONGEST_IDENTITY_BYTES = 256;
    private static final long FULL_BYTES = 16 << 20;

    private final Path folder;
    private final Path identityFile;
    private final Path rebuildingFile;
    private final NodeIdentity identity;

    /** Empty for a missing file, so that reads around a lost node cost no exception. */
    private final LoadingCache<ShardId, Optional<ReadOnlyFile>> openFiles = Caffeine.newBuilder()
            .maximumSize(OPEN_FILES)
            .executor(Runnable::run)
            .<ShardId, Optional<ReadOnlyFile>>removalListener(
                    (_, file, _) -> Objects.requireNonNull(file).ifPresent(LocalNode::closeReader))
            .build(this::openReader);

    private volatile @Nullable FileStore disk;
    private volatile boolean writeFailed;
    private boolean wasReset;

    LocalNode(Path folder, NodeIdentity identity) {
        this.folder = folder.toAbsolutePath();
        this.identityFile = folder.resolve("identity");
        this.rebuildingFile = folder.resolve("rebuilding");
        this.identity = identity;
    }

    static boolean wasUsed(Path folder) {
        return Files.exists(folder.resolve("identity"));
    }

    @Override
    public synchronized Health inspect() throws IOException {
        if (identity.matches(readIdentity(folder), folder)) {
            if (writeFailed) tryWriting();
            return Files.exists(rebuildingFile) ? Health.REBUILDING : Health.SOUND;
        }
        openFiles.invalidateAll();
        disk = null;
        wasReset = true;
        DurableFiles.createDirectories(folder);
        // The marker goes first: a sound identity without it says that the shards can be trusted.
        DurableFiles.write(rebuildingFile, new byte[0]);
        writeIdentity();
        return Health.RESET;
    }

    /** A disk that has turned read-only still shows its identity. A full one is not broken. */
    private void tryWriting() throws IOException {
        if (space().freeBytes() > FULL_BYTES) writeIdentity();
        writeFailed = false;
    }

    private void writeIdentity() throws IOException {
        DurableFiles.write(identityFile, identity.text().getBytes(StandardCharsets.US_ASCII));
    }

    /** Empty if there is none. */
    static String readIdentity(Path folder) throws IOException {
        try (InputStream in = Files.newInputStream(folder.resolve("identity"))) {
            return new String(in.readNBytes(LONGEST_IDENTITY_BYTES), StandardCharsets.US_ASCII);
        } catch (NoSuchFileException _) {
            return "";
        }
    }

    @Override
    public synchronized boolean rebuilt() throws IOException {
        boolean again = wasReset;
        wasReset = false;
        if (!again) Files.deleteIfExists(rebuildingFile);
        return !again;
    }

    @Override
    public Space space() throws IOException {
        return new Space(disk().getUsableSpace(), disk().getTotalSpace());
    }

    private FileStore disk() throws IOException {
        FileStore known = disk;
        if (known == null) {
            known = Files.getFileStore(folder);
            disk = known;
        }
        return known;
    }

    @Override
    public Writer open(ShardId shard) throws IOException {
        Path path = path(shard);
        FileChannel file = null;
        try {
            file = openWriter(path);
            DurableFiles.syncDirectory(folder);
        } catch (IOException e) {
            writeFailed = true;
            if (file != null) file.close();
            throw e;
        }
        openFiles.invalidate(shard);
        return new FileWriter(path, file);
    }

    private FileChannel openWriter(Path path) throws IOException {
        try {
            if (Page.BYTES % disk().getBlockSize() == 0) {
                return FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.WRITE, direct());
            }
        } catch (IOException | UnsupportedOperationException | ReflectiveOperationException e) {
            LOG.debug("No direct I/O for {}", path, e);
        }
        return FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    }

    /** Looked up by name because javac warns of any mention of it, and that warning cannot be suppressed. */
    private static OpenOption direct() throws ReflectiveOperationException {
        return (OpenOption) Class.forName("com.sun.nio.file.ExtendedOpenOption")
                .getField("DIRECT")
                .get(null);
    }

    private record FileWriter(Path path, FileChannel file) implements Writer {
        @Override
        public void write(long position, ByteBuffer pages) throws IOException {
            long at = position;
            while (pages.hasRemaining()) at += file.write(pages, at);
        }

        @Override
        public void sync() throws IOException {
            file.force(false);
            // Writes to a deleted file succeed, and would be acknowledged with less protection than promised.
            if (!Files.exists(path)) throw new NoSuchFileException(path.toString());
        }

        @Override
        public void close() throws IOException {
            file.close();
        }
    }

    @Override
    public void read(ShardId shard, long position, ByteBuffer into) throws IOException {
        for (int attempt = 1; ; attempt++) {
            Optional<ReadOnlyFile> file = openFiles.get(shard);
            if (file.isEmpty()) return;
            try {
                file.get().read(position, into);
                return;
            } catch (ClosedChannelException e) {
                openFiles.asMap().remove(shard, file);
                if (attempt == REOPEN_ATTEMPTS) throw e;
            }
        }
    }

    private Optional<ReadOnlyFile> openReader(ShardId shard) {
        try {
            return Optional.of(ReadOnlyFile.withReadAhead(path(shard)));
        } catch (NoSuchFileException _) {
            return Optional.empty();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void closeReader(ReadOnlyFile file) {
        try {
            file.close();
        } catch (IOException e) {
            LOG.debug("Cannot close a shard that was only read", e);
        }
    }

    @Override
    public long length(ShardId shard) throws IOException {
        openFiles.invalidate(shard);
        try {
            return Files.size(path(shard));
        } catch (NoSuchFileException _) {
            return -1;
        }
    }

    @Override
    public void truncate(ShardId shard, long length) throws IOException {
        if (length(shard) <= length) return;
        try (FileChannel file = FileChannel.open(path(shard), StandardOpenOption.WRITE)) {
            file.truncate(length);
        }
    }

    @Override
    public void delete(ShardId shard) throws IOException {
        Files.deleteIfExists(path(shard));
        openFiles.invalidate(shard);
        DurableFiles.syncDirectory(folder);
    }

    private Path path(ShardId shard) {
        return folder.resolve(shard.fileName());
    }

    @Override
    public void close() {
        openFiles.invalidateAll();
    }

    @Override
    public String toString() {
        return folder.toString();
    }
}
