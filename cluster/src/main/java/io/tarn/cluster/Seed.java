package io.tarn.cluster;

import com.google.protobuf.BoolValue;
import io.tarn.cluster.net.Network;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.util.FileUtils;

/**
 * Makes the folder of a new group's founder from rows that were kept elsewhere. The group gets a new id, so nothing that
 * is left of the old one can join it or call it.
 *
 * <p>The rows are in no log. The database claims a position past the log's start, so members that join copy a checkpoint,
 * as they do after a purge.
 */
public final class Seed implements AutoCloseable {
    private static final int BATCH_BYTES = 1 << 20;

    private final Path place;
    private final Path draft;
    private final Database db;
    private final List<Map.Entry<byte[], byte[]>> batch = new ArrayList<>();
    private int batchBytes;
    private TermIndex position = TermIndex.valueOf(1, 1);
    private boolean closed;

    /** Works beside the member's folder, which it leaves alone until {@link #plant}. */
    public Seed(Path place) throws IOException {
        this.place = place;
        draft = place.resolveSibling(place.getFileName() + ".recovering");
        FileUtils.deleteFully(draft);
        DurableFiles.createDirectories(draft);
        db = new Database(draft.resolve("db"), 1, false);
    }

    /** Whether the folder has anything of a member, sound or not. */
    public static boolean holdsMember(Path dir) throws IOException {
        if (!Files.isDirectory(dir)) {
            return false;
        }
        try (Stream<Path> files = Files.list(dir)) {
            return files.anyMatch(file -> !file.endsWith("lock"));
        }
    }

    /** Whether the process at this address runs a member of the group. {@code UNAVAILABLE} if it does not answer. */
    public static boolean holdsMember(Network network, String address, String group) {
        return !network.call(address, Host.standingCall(group), BoolValue.of(true), Duration.ofSeconds(10))
                .getGroup()
                .isEmpty();
    }

    /**
     * Where a counter goes on, so that nothing that it gave out after a backup comes again. The clock's value also tells
     * two recoveries from one backup apart. The gap is for a clock that is wrong.
     *
     * @param clock rises faster than the counter ever does
     */
    public static long beyond(long last, long clock, long gap) {
        return clock > last ? clock : last + gap;
    }

    public void put(byte[] key, byte[] value) {
        batch.add(Map.entry(key, value));
        batchBytes += key.length + value.length;
        if (batchBytes >= BATCH_BYTES) {
            change(_ -> {});
        }
    }

    public void change(Consumer<Transaction> changes) {
        position = TermIndex.valueOf(1, position.getIndex() + 1);
        db.apply(position, System.currentTimeMillis(), tx -> {
            batch.forEach(row -> tx.put(row.getKey(), row.getValue()));
            changes.accept(tx);
            return tx;
        });
        batch.clear();
        batchBytes = 0;
    }

    public <T> T read(Function<View, T> reader) {
        if (!batch.isEmpty()) {
            change(_ -> {});
        }
        return db.read(reader);
    }

    /** Writes everything out and reads it back. Only {@link #plant} may follow. */
    public void finish() throws IOException {
        change(_ -> {});
        closeDatabase();
        if (!Database.verify(draft.resolve("db")).equals(position)) {
            throw new IOException("cannot write all of " + draft + ": is its disk full?");
        }
        try (MemberFolder folder = new MemberFolder(draft)) {
            folder.claim(MemberFolder.Identity.fresh(UUID.randomUUID(), true));
        }
    }

    /** Puts the folder in its place, in one step. Fails if a member is there. */
    public void plant() throws IOException {
        if (holdsMember(place)) {
            throw new IOException(place + " is no longer empty");
        }
        Files.deleteIfExists(place.resolve("lock"));
        Files.deleteIfExists(place);
        Files.move(draft, place);
        DurableFiles.syncDirectory(place.toAbsolutePath().resolveSibling("."));
    }

    private void closeDatabase() {
        if (!closed) {
            closed = true;
            db.close();
        }
    }

    /** Removes what was not planted. */
    @Override
    public void close() throws IOException {
        closeDatabase();
        FileUtils.deleteFully(draft);
    }
}
