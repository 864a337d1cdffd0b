package io.tarn.cluster;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.util.FileUtils;
import org.jspecify.annotations.Nullable;

/**
 * One member's files, locked while this is open.
 *
 * <pre>
 * member       "GROUP-ID MEMBER-ID founder|joiner": written first, so a wiped folder is a new member
 * format       written last: from then on the folder must be whole
 * db/, log/    RocksDB's and Ratis's
 * incoming/    a checkpoint being copied; checkpoint/ once it is whole, until it has replaced db/
 * outgoing/    checkpoints that others are copying
 * </pre>
 */
final class MemberFolder implements AutoCloseable {
    /** The folder is sound, but not for this process to use or replace. */
    static final class Refused extends IOException {
        Refused(String message) {
            super(message);
        }
    }

    record Identity(UUID group, String member, boolean founder) {
        static Identity fresh(UUID group, boolean founder) {
            return new Identity(group, HexFormat.of().toHexDigits(new SecureRandom().nextLong()), founder);
        }
    }

    private static final String FORMAT = "tarn-metadata 1";
    private static final String IDENTITY =
            "\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12} \\w{16} (founder|joiner)";

    private final Path dir;
    private final FileChannel lock;

    MemberFolder(Path dir) throws IOException {
        this.dir = dir;
        DurableFiles.createDirectories(dir);
        lock = lock(dir);
    }

    private static FileChannel lock(Path dir) throws IOException {
        FileChannel file = FileChannel.open(dir.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        try {
            if (file.tryLock() != null) {
                return file;
            }
        } catch (OverlappingFileLockException _) {
            // Held by this process: the same answer.
        }
        file.close();
        throw new Refused("another Tarn server is using " + dir);
    }

    Path resolve(String name) {
        return dir.resolve(name);
    }

    /** Where Ratis keeps the segments and the vote. */
    Path segments(Identity identity) {
        return dir.resolve("log").resolve(identity.group().toString()).resolve("current");
    }

    boolean isNew() {
        return !Files.exists(dir.resolve("format"));
    }

    /** Null if the folder is empty. */
    @Nullable
    Identity identity() throws IOException {
        Path file = dir.resolve("member");
        if (!isNew()) {
            checkFormat();
        } else if (!Files.exists(file) && !Files.exists(dir.resolve("db"))) {
            return null;
        }
        String line = Files.readString(existing(file), ISO_8859_1).strip();
        if (!line.matches(IDENTITY)) {
            throw new IOException("the metadata is damaged: " + file + " is unreadable");
        }
        String[] words = line.split(" ", -1);
        return new Identity(UUID.fromString(words[0]), words[1], words[2].equals("founder"));
    }

    private void checkFormat() throws IOException {
        Path file = dir.resolve("format");
        String found = Files.readString(file, ISO_8859_1).strip();
        if (!found.equals(FORMAT)) {
            boolean readable = found.matches("[ -~]{1,60}");
            String shown = readable ? "\"" + found + "\"" : "an unreadable format";
            String message = file + " names " + shown + ", but this Tarn reads \"" + FORMAT + "\"";
            throw readable ? new Refused(message) : new IOException(message);
        }
    }

    void claim(Identity identity) throws IOException {
        String line = identity.group() + " " + identity.member() + (identity.founder() ? " founder\n" : " joiner\n");
        DurableFiles.write(dir.resolve("member"), line.getBytes(ISO_8859_1));
    }

    /** Call once Ratis and RocksDB have made their files. */
    void markWhole(Identity identity) throws IOException {
        Path segments = segments(identity);
        for (Path made : List.of(segments, segments.resolve(".."), dir.resolve("log"))) {
            DurableFiles.syncDirectory(made);
        }
        DurableFiles.write(dir.resolve("format"), (FORMAT + "\n").getBytes(ISO_8859_1));
    }

    /** Finishes or drops what the last run left half done. Call before Ratis and RocksDB open their files. */
    void prepare(Identity identity) throws IOException {
        FileUtils.deleteFully(dir.resolve("incoming"));
        FileUtils.deleteFully(dir.resolve("outgoing"));
        if (Files.exists(dir.resolve("checkpoint"))) {
            swapInCheckpoint(segments(identity));
        }
        if (!isNew()) {
            // RocksDB and Ratis would each start afresh without these, and quietly forget what was stored.
            existing(dir.resolve("db/CURRENT"));
            existing(segments(identity).resolve("raft-meta"));
        }
    }

    /** From here on, even after a crash, the next start replaces the database and the log with {@code incoming}. */
    void acceptCheckpoint() throws IOException {
        Files.move(dir.resolve("incoming"), dir.resolve("checkpoint"), StandardCopyOption.ATOMIC_MOVE);
        DurableFiles.syncDirectory(dir);
    }

    // The term and the vote stay.
    private void swapInCheckpoint(Path segments) throws IOException {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(segments, "log_*")) {
            for (Path segment : files) {
                Files.delete(segment);
            }
        }
        DurableFiles.syncDirectory(segments);
        FileUtils.deleteFully(dir.resolve("db"));
        Files.move(dir.resolve("checkpoint"), dir.resolve("db"), StandardCopyOption.ATOMIC_MOVE);
        DurableFiles.syncDirectory(dir);
    }

    /** Ratis's own record of the members is behind after a checkpoint, and after a failed write, which it ignores. */
    void recordMembers(Identity identity, byte[] logEntry) throws IOException {
        Path file = segments(identity).resolve("raft-meta.conf");
        if (!Files.exists(file) || indexOf(Files.readAllBytes(file)) < indexOf(logEntry)) {
            DurableFiles.write(file, logEntry);
        }
    }

    private static long indexOf(byte[] logEntry) throws IOException {
        return LogEntryProto.parseFrom(logEntry).getIndex();
    }

    private static Path existing(Path file) throws IOException {
        if (!Files.exists(file)) {
            throw new IOException("the metadata is damaged: " + file + " is missing");
        }
        return file;
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}
