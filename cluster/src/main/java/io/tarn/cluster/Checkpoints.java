package io.tarn.cluster;

import com.google.protobuf.ByteString;
import com.google.protobuf.Empty;
import io.tarn.cluster.proto.FilePart;
import io.tarn.cluster.proto.PeerReply;
import io.tarn.cluster.proto.PeerRequest;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.apache.ratis.util.FileUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Catch-up for a member that needs entries which the leader has purged: it copies a RocksDB checkpoint. */
final class Checkpoints implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(Checkpoints.class);
    private static final int PIECE_BYTES = 1 << 20;
    // Making a checkpoint flushes the memtables.
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final Duration ABANDONED_AFTER = Duration.ofMinutes(2);
    private static final Duration RETRY_AFTER = Duration.ofSeconds(1);

    private final Replica replica;
    private final MemberFolder folder;
    private final PeerRpc rpc;
    private final Map<String, Long> lastReadNanos = new ConcurrentHashMap<>();
    private @Nullable Thread copier;
    private boolean closed;

    Checkpoints(Replica replica, MemberFolder folder, PeerRpc rpc) {
        this.replica = replica;
        this.folder = folder;
        this.rpc = rpc;
    }

    /** Makes a checkpoint for a member, and returns the sizes of its files. */
    Map<String, Long> open(String member) throws IOException {
        Path dir = outgoing(member);
        drop(member);
        lastReadNanos.put(member, System.nanoTime());
        DurableFiles.createDirectories(folder.resolve("outgoing"));
        replica.db().checkpoint(dir);
        if (replica.isQuiet()) {
            throw new IOException("the leader is too new to show its data");
        }
        Map<String, Long> sizes = new HashMap<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(dir)) {
            for (Path file : files) {
                sizes.put(file.getFileName().toString(), Files.size(file));
            }
        }
        return sizes;
    }

    byte[] read(String member, FilePart part) throws IOException {
        lastReadNanos.put(member, System.nanoTime());
        try (FileChannel file = FileChannel.open(outgoing(member).resolve(plainName(part.getName())))) {
            return Channels.newInputStream(file.position(part.getOffset())).readNBytes(PIECE_BYTES);
        }
    }

    void drop(String member) throws IOException {
        lastReadNanos.remove(member);
        FileUtils.deleteFully(outgoing(member));
    }

    /** A checkpoint keeps files that RocksDB has long deleted. */
    void dropAbandoned() throws IOException {
        for (Map.Entry<String, Long> checkpoint : lastReadNanos.entrySet()) {
            if (Waits.isPast(checkpoint.getValue() + ABANDONED_AFTER.toNanos())) {
                drop(checkpoint.getKey());
            }
        }
    }

    private Path outgoing(String member) throws IOException {
        return folder.resolve("outgoing").resolve(plainName(member));
    }

    private static String plainName(String name) throws IOException {
        if (!name.matches("\\w[\\w.-]{0,100}")) {
            throw new IOException("a checkpoint has no file by such a name");
        }
        return name;
    }

    /** Does nothing if a copy is under way. */
    synchronized void startCopying(String leader, String address) {
        if (!closed && (copier == null || !copier.isAlive())) {
            copier = Thread.ofPlatform().daemon().name("checkpoint-copier").start(() -> {
                try {
                    copy(leader, address);
                } catch (IOException | RuntimeException e) {
                    log.warn("Could not copy the metadata from {}, and will try again: {}", address, e.getMessage());
                    LockSupport.parkNanos(RETRY_AFTER.toNanos());
                }
            });
        }
    }

    private void copy(String leader, String address) throws IOException {
        Path dir = folder.resolve("incoming");
        Empty nothing = Empty.getDefaultInstance();
        try {
            DurableFiles.createDirectories(dir);
            PeerReply list = rpc.send(leader, address, PeerRequest.newBuilder().setOpenCheckpoint(nothing), TIMEOUT);
            log.info("Copying the metadata from {} to {}", address, dir.getParent());
            for (Map.Entry<String, Long> file : list.getFileSizesMap().entrySet()) {
                copyFile(leader, address, dir.resolve(plainName(file.getKey())), file.getValue());
            }
            DurableFiles.syncDirectory(dir);
            rpc.send(leader, address, PeerRequest.newBuilder().setCloseCheckpoint(nothing), TIMEOUT);
            replica.stopFor(Database.verify(dir));
        } finally {
            FileUtils.deleteFully(dir);
        }
    }

    private void copyFile(String leader, String address, Path to, long size) throws IOException {
        try (FileChannel file = FileChannel.open(to, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            while (file.position() < size) {
                FilePart.Builder part = FilePart.newBuilder()
                        .setName(to.getFileName().toString())
                        .setOffset(file.position());
                ByteString piece = rpc.send(
                                leader, address, PeerRequest.newBuilder().setReadCheckpoint(part), TIMEOUT)
                        .getBody();
                if (file.write(piece.asReadOnlyByteBuffer()) == 0) {
                    throw new IOException(to.getFileName() + " ended early");
                }
            }
            file.force(true);
        }
    }

    @Override
    public void close() {
        Thread running;
        synchronized (this) {
            closed = true;
            running = copier;
        }
        if (running != null) {
            running.interrupt();
            Waits.join(running);
        }
    }
}
