package io.tarn.cluster;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.protobuf.ByteString;
import com.google.protobuf.MessageLite;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.net.Call;
import io.tarn.cluster.net.Network;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A sorted map that changes only through commands in a Ratis log. One sync of the log makes a command durable. */
public final class ReplicatedDb implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(ReplicatedDb.class);
    private static final String FORMAT = "tarn-metadata 1";

    private final Deque<AutoCloseable> parts;
    private final Database db;
    private final DbStateMachine stateMachine;
    private final Ballast ballast;
    private final Batcher batcher;
    private Network network = Network.alone();

    /** Opens the folder, or makes it. The message of an IOException is one line for the user. */
    public static ReplicatedDb open(Path dir, Rules rules) throws IOException {
        Deque<AutoCloseable> parts = new ArrayDeque<>();
        try {
            return new ReplicatedDb(dir, rules, parts);
        } catch (IOException | RuntimeException e) {
            close(parts);
            throw e;
        }
    }

    /** Does not wait for other hosts. The message of an IOException is one line for the user. */
    public static ReplicatedDb open(Group group, Rules rules) throws IOException {
        if (group.dirs().size() != 1 || !group.peers().isEmpty()) {
            throw new IOException("a group of several members is not built yet");
        }
        ReplicatedDb db = open(group.dirs().getFirst(), rules);
        db.network = group.network();
        return db;
    }

    /** Waits until the group is formed and has a leader. Throws, in one line, if this process is refused. */
    public void awaitReady() throws IOException {}

    /** Like {@link #submit}, and also visible to reads under {@link Freshness#announced} in every process. */
    public ByteString submitAndAnnounce(ByteString command) {
        return submit(command);
    }

    /** Whether the leader is in this process. For a moment, two processes may both think so. */
    public boolean leads() {
        return true;
    }

    /** Answers {@link #callLeader} whenever this process leads. */
    public <Q extends MessageLite, R extends MessageLite> void serveOnLeader(Call<Q, R> call, Function<Q, R> handler) {
        network.serve(call, handler);
    }

    /** Follows the leader through an election, so the handler may run more than once. */
    public <Q extends MessageLite, R extends MessageLite> R callLeader(Call<Q, R> call, Q request) {
        return network.call(network.self(), call, request, Duration.ofSeconds(10));
    }

    public List<Member> members() {
        return List.of(new Member("first", network.self(), true, true, 0));
    }

    /** Takes the member with this id, or those at this address, out of the group for good. */
    public void removeMember(String idOrAddress) {
        throw new StoreException(Reason.INVALID_ARGUMENT, "The last member cannot be removed.");
    }

    /** If the leader is at this address and another member can take over, has it do so. */
    public void handOverLeadership(String awayFromAddress) {}

    private ReplicatedDb(Path dir, Rules rules, Deque<AutoCloseable> parts) throws IOException {
        this.parts = parts;
        DurableFiles.createDirectories(dir);
        parts.push(lock(dir));
        UUID group = RaftGroupOfOne.idIn(dir.resolve("log"));
        Path segments = RaftGroupOfOne.segmentDir(dir.resolve("log"), group);
        Path format = dir.resolve("format");
        boolean isNew = !Files.exists(format);
        if (!isNew) {
            checkWhole(format, dir.resolve("db/CURRENT"), segments.resolve("raft-meta"));
        }
        LogFolder logFolder = new LogFolder(segments);
        logFolder.cutTornEntry();
        ballast = new Ballast(dir.resolve("ballast"));
        if (ballast.spaceIsLow()) {
            ballast.makeRoom(); // starting needs some
        }
        db = new Database(dir.resolve("db"));
        parts.push(db);
        stateMachine = new DbStateMachine(db, rules, logFolder::syncIfChanged);
        RaftGroupOfOne raft = new RaftGroupOfOne(dir.resolve("log"), group, stateMachine);
        parts.push(raft);
        parts.push(db::beginClosing);
        if (isNew) {
            for (Path made : List.of(segments, segments.resolve(".."), dir.resolve("log"))) {
                DurableFiles.syncDirectory(made);
            }
            DurableFiles.write(format, (FORMAT + "\n").getBytes(ISO_8859_1));
        }
        batcher = new Batcher(entry -> {
            if (!ballast.makeRoom()) {
                throw full();
            }
            return raft.append(entry);
        });
        parts.push(batcher);
    }

    /** Applies a command once and returns its result. After {@code UNAVAILABLE} it may have been applied or not. */
    public ByteString submit(ByteString command) {
        return batcher.submit(command);
    }

    /** Why every command fails until a restart, if that is so. Reads go on. */
    public Optional<String> failure() {
        return stateMachine.failure();
    }

    /** Reads one moment, which includes every command that has returned. */
    public <T extends @Nullable Object> T read(Function<View, T> reader) {
        return db.read(reader);
    }

    /** Throws if the disk is so full that the room left should go to commands that free space. */
    public void checkRoomToGrow() {
        if (!ballast.isHeld() && ballast.spaceIsLow()) {
            throw full();
        }
    }

    private static StoreException full() {
        return new StoreException(Reason.STORAGE_FULL, "The metadata disk is full. Delete objects or free space.");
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
        throw new IOException("another Tarn server is using " + dir);
    }

    // RocksDB and Ratis would each start afresh without these, and quietly forget what was stored.
    private static void checkWhole(Path format, Path... needed) throws IOException {
        String found = Files.readString(format, ISO_8859_1).strip();
        if (!found.equals(FORMAT)) {
            String shown = found.matches("[ -~]{1,60}") ? "\"" + found + "\"" : "an unreadable format";
            throw new IOException(format + " names " + shown + ", but this Tarn reads \"" + FORMAT + "\"");
        }
        for (Path file : needed) {
            if (!Files.exists(file)) {
                throw new IOException("the metadata is damaged: " + file + " is missing");
            }
        }
    }

    @Override
    public void close() {
        close(parts);
    }

    private static void close(Deque<AutoCloseable> parts) {
        while (!parts.isEmpty()) {
            try {
                parts.pop().close();
            } catch (Exception e) {
                log.warn("The metadata did not close cleanly", e);
            }
        }
    }
}
