package io.tarn.gateway.audit;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import io.tarn.gateway.admin.Json;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.objects.ObjectStore;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One gateway's audit log.
 *
 * <p>A change is written by its request's thread, twice. Before it is made, its line goes to a file of its own with the
 * outcome Unknown. Afterwards the real line is appended, and that file is removed. The next start appends any that a
 * crash has left. So no change goes without a line, though a crash may give one two.
 *
 * <p>Anyone can cause a denial, and reads are many, so those lines wait in a {@link Backlog} and are written once a
 * second. Strangers have their own, so that their noise cannot hide what a known caller was refused.
 *
 * <p>A disk that takes no lines stops no request: a key must be revocable then too. The lines are counted as dropped.
 */
public final class AuditLog implements AutoCloseable {
    /** Twice the longest key. */
    static final int MAX_TEXT_CHARS = 2048;

    private static final Logger LOG = LoggerFactory.getLogger(AuditLog.class);
    private static final int VERSION = 1;
    private static final int MAX_LIST_ITEMS = 20;
    private static final long SEGMENT_BYTES = 16 << 20;
    /** Thousands of denials at once, but no more than 177 MB a day, which an audit bucket may have to keep. */
    private static final long DENIAL_BURST_BYTES = 1 << 20;

    private static final long DENIAL_BYTES_A_SECOND = 2 << 10;
    private static final long ACCESS_BYTES_A_SECOND = 8 << 20;
    private static final int DELIVERY_SECONDS = 5;
    private static final String INTENT = ".intent";

    private final String node;
    private final Path state;
    private final FileChannel lock;
    private final Map<Kind, Journal> journals = new EnumMap<>(Kind.class);
    private final Map<Kind, Long> unwritten = new ConcurrentHashMap<>();
    private final Backlog strangers = new Backlog(DENIAL_BURST_BYTES, DENIAL_BYTES_A_SECOND);
    private final Backlog callers = new Backlog(DENIAL_BURST_BYTES, DENIAL_BYTES_A_SECOND);
    private final Backlog accesses = new Backlog(ACCESS_BYTES_A_SECOND, ACCESS_BYTES_A_SECOND);
    private final Delivery delivery;
    /** A thread for each task: the store may keep two of them waiting. */
    private final ScheduledExecutorService timer =
            Executors.newScheduledThreadPool(3, Thread.ofVirtual().name("audit").factory());

    /** The node names this gateway in each line. */
    public record Config(Path file, String node) {}

    private AuditLog(Path file, String node, Path state, FileChannel lock, ObjectStore store) throws IOException {
        this.node = node;
        this.state = state;
        this.lock = lock;
        for (Kind kind : Kind.values()) {
            Path path = file.resolveSibling(file.getFileName() + kind.fileSuffix);
            journals.put(kind, new Journal(path, state.resolve(kind.word() + ".delivered"), SEGMENT_BYTES));
        }
        recoverIntents();
        delivery = new Delivery(store, journals);
        var _ = timer.scheduleWithFixedDelay(this::writeBacklogs, 1, 1, TimeUnit.SECONDS);
        var _ = timer.scheduleWithFixedDelay(delivery::follow, 1, 1, TimeUnit.SECONDS);
        var _ = timer.scheduleWithFixedDelay(delivery::deliver, 1, DELIVERY_SECONDS, TimeUnit.SECONDS);
    }

    /** The message of an IOException is one line for the user. */
    public static AuditLog open(Config config, ObjectStore store) throws IOException {
        Path file = config.file().toAbsolutePath();
        Path state = file.resolveSibling(file.getFileName() + ".state");
        FileChannel lock = null;
        try {
            Files.createDirectories(
                    state, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            lock = FileChannel.open(state.resolve("lock"), CREATE, WRITE);
            if (lock.tryLock() == null) {
                throw new IOException("another process writes to it");
            }
            return new AuditLog(file, config.node(), state, lock, store);
        } catch (IOException e) {
            if (lock != null) {
                lock.close();
            }
            throw new IOException("cannot open the audit log " + file + ": " + e, e);
        }
    }

    private void recoverIntents() throws IOException {
        try (DirectoryStream<Path> intents = Files.newDirectoryStream(state, "*" + INTENT)) {
            for (Path intent : intents) {
                String line = Files.readString(intent);
                // One that is cut short was never synced, so its change had not begun.
                if (!line.endsWith("\n") || append(Kind.CHANGE, line)) {
                    Files.delete(intent);
                }
            }
        }
    }

    void intend(String requestId, Json event) {
        try {
            Journal.sync(Files.writeString(state.resolve(requestId + INTENT), line(Kind.CHANGE.word(), event)));
            Journal.sync(state);
        } catch (IOException e) {
            LOG.warn("The audit log cannot note the request {} ahead: {}", requestId, e.toString());
        }
    }

    void recordChange(String requestId, Json event) {
        if (append(Kind.CHANGE, line(Kind.CHANGE.word(), event))) {
            forget(requestId);
        }
    }

    void forget(String requestId) {
        try {
            Files.deleteIfExists(state.resolve(requestId + INTENT));
        } catch (IOException e) {
            LOG.warn("The audit log cannot remove its note of the request {}: {}", requestId, e.toString());
        }
    }

    void recordDenial(Event event, boolean ofKnownCaller) {
        (ofKnownCaller ? callers : strangers).offer(() -> line(Kind.DENIAL.word(), event.describe()));
    }

    boolean recordsAccess() {
        return delivery.settings().dataAccess();
    }

    void recordAccess(Event event) {
        accesses.offer(() -> line(Kind.ACCESS.word(), event.describe()));
    }

    /** A page of this gateway's lines of one type, newest first. */
    public Json recent(String type, String containing, String before) {
        Kind kind = Arrays.stream(Kind.values())
                .filter(each -> each.word().equals(type))
                .findAny()
                .orElseThrow(() -> S3Error.InvalidArgument.because("'type' must be change, denial or access."));
        return RecentLines.page(journal(kind), containing, before).put("node", node);
    }

    private synchronized void writeBacklogs() {
        write(Kind.CHANGE);
        write(Kind.DENIAL, callers, strangers);
        write(Kind.ACCESS, accesses);
    }

    private void write(Kind kind, Backlog... backlogs) {
        StringBuilder lines = new StringBuilder();
        long overRate = 0;
        for (Backlog backlog : backlogs) {
            overRate += backlog.drainTo(lines);
        }
        if (!lines.isEmpty()) {
            append(kind, lines.toString());
        }
        reportDropped(kind, "rate", overRate);
        reportDropped(kind, "rotation", journal(kind).takeRotatedOut());
        reportDropped(kind, "disk", Objects.requireNonNullElse(unwritten.remove(kind), 0L));
    }

    private void reportDropped(Kind kind, String cause, long count) {
        if (count == 0) {
            return;
        }
        try {
            Json report = new Json().put("of", kind.word()).put("cause", cause).put("lines", count);
            journal(kind).append(line("dropped", report));
        } catch (IOException _) {
            unwritten.merge(kind, count, Long::sum);
        }
    }

    private boolean append(Kind kind, String lines) {
        try {
            journal(kind).append(lines);
            return true;
        } catch (IOException e) {
            long count = lines.lines().count();
            if (unwritten.merge(kind, count, Long::sum) == count) {
                LOG.warn("The audit log cannot be written: {}", e.toString());
            }
            return false;
        }
    }

    private Journal journal(Kind kind) {
        return Objects.requireNonNull(journals.get(kind));
    }

    private String line(String type, Json fields) {
        return new Json()
                        .put("version", VERSION)
                        .put("time", Instant.now().truncatedTo(ChronoUnit.MILLIS))
                        .put("type", type)
                        .put("node", node)
                        .putAll(fields.shortened(MAX_TEXT_CHARS, MAX_LIST_ITEMS))
                + "\n";
    }

    /** Writes what waits. What is not delivered yet is delivered after the next start. */
    @Override
    public void close() {
        timer.close();
        writeBacklogs();
        try (lock) {
            for (Journal journal : journals.values()) {
                journal.close();
            }
        } catch (IOException e) {
            LOG.warn("The audit log did not close: {}", e.toString());
        }
    }
}
