package io.tarn.cluster;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.proto.Batch;
import io.tarn.cluster.proto.Outcome;
import io.tarn.cluster.proto.Outcomes;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.statemachine.impl.FileListSnapshotInfo;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies log entries to the database, each as one write batch that also holds its log position and its outcomes.
 *
 * <p>Ratis skips an entry whose future fails, and stops the server if applying throws. So a refusal is a value, and a
 * failure of RocksDB is thrown.
 */
final class DbStateMachine extends BaseStateMachine {
    private static final Logger log = LoggerFactory.getLogger(DbStateMachine.class);
    private static final byte[] APPLIED = {0, 'a'};
    private static final byte[] SESSIONS = {0, 's'};
    // Far longer than anyone retries a batch.
    private static final Duration SESSION_LIFE = Duration.ofDays(7);

    private final Database db;
    private final Rules rules;
    private final Runnable beforeApply;
    private final CompletableFuture<Boolean> ready = new CompletableFuture<>();
    private final AtomicReference<@Nullable String> firstFailure = new AtomicReference<>();
    private volatile @Nullable TermIndex flushed;

    DbStateMachine(Database db, Rules rules, Runnable beforeApply) {
        this.db = db;
        this.rules = rules;
        this.beforeApply = beforeApply;
        TermIndex position = flushedPosition();
        flushed = position;
        if (position != null) {
            setLastAppliedTermIndex(position);
        }
    }

    /** True once this member leads and has applied its whole log; false if it stopped first. */
    CompletableFuture<Boolean> ready() {
        return ready;
    }

    @Override
    public void notifyLeaderReady() {
        ready.complete(true);
    }

    /** Why the log takes no more commands, if it does not. Only a restart ends that. */
    Optional<String> failure() {
        return Optional.ofNullable(firstFailure.get());
    }

    /** After a failed write Ratis stays up, but fails every later one. */
    @Override
    public void notifyLogFailed(Throwable cause, @Nullable LogEntryProto entry) {
        firstFailure.compareAndSet(null, cause.toString());
    }

    @Override
    public void close() {
        firstFailure.compareAndSet(null, "Ratis shut it down");
        ready.complete(false);
    }

    @Override
    public CompletableFuture<Message> applyTransaction(TransactionContext context) {
        try {
            return applyEntry(context.getLogEntry());
        } catch (RuntimeException | Error e) {
            firstFailure.compareAndSet(null, e.toString());
            throw e;
        }
    }

    private CompletableFuture<Message> applyEntry(LogEntryProto entry) {
        beforeApply.run();
        Batch batch = View.parse(entry.getStateMachineLogEntry().getLogData().toByteArray(), Batch.parser());
        byte[] outcomes = db.read(view -> {
            Transaction tx = new Transaction(view, batch.getTimeMillis());
            byte[] result = applyOnce(tx, batch);
            tx.put(
                    APPLIED,
                    ByteBuffer.allocate(16)
                            .putLong(entry.getTerm())
                            .putLong(entry.getIndex())
                            .array());
            db.write(tx);
            return result;
        });
        updateLastAppliedTermIndex(entry.getTerm(), entry.getIndex());
        return CompletableFuture.completedFuture(Message.valueOf(UnsafeByteOperations.unsafeWrap(outcomes)));
    }

    private byte[] applyOnce(Transaction tx, Batch batch) {
        byte[] session = Key.in(0)
                .tail(Key.tailAt(SESSIONS, 1))
                .number(batch.getSession())
                .bytes();
        byte[] newest = tx.get(session);
        if (newest == null) {
            forgetOldSessions(tx);
        } else if (View.parse(newest, Outcomes.parser()).getNumber() >= batch.getNumber()) {
            return newest;
        }
        Outcomes.Builder outcomes =
                Outcomes.newBuilder().setNumber(batch.getNumber()).setTimeMillis(batch.getTimeMillis());
        for (ByteString command : batch.getCommandsList()) {
            outcomes.addOutcomes(apply(tx, command));
        }
        byte[] result = outcomes.build().toByteArray();
        tx.put(session, result);
        return result;
    }

    private Outcome.Builder apply(Transaction tx, ByteString command) {
        tx.keepCommand();
        try {
            return Outcome.newBuilder().setResult(rules.apply(tx, command));
        } catch (Database.Failure e) {
            throw e;
        } catch (StoreException e) {
            return refuse(tx, e.reason(), String.valueOf(e.getMessage()));
        } catch (RuntimeException | InvalidProtocolBufferException e) {
            // Stopping here would stop every restart at the same entry.
            log.error("A metadata command failed and was undone", e);
            return refuse(tx, Reason.INTERNAL, "The command failed: " + e);
        }
    }

    private static Outcome.Builder refuse(Transaction tx, Reason reason, String message) {
        tx.undoCommand();
        return Outcome.newBuilder().setReason(reason.name()).setMessage(message);
    }

    private static void forgetOldSessions(Transaction tx) {
        try (Cursor sessions = tx.scanPrefix(SESSIONS)) {
            for (; sessions.valid(); sessions.next()) {
                if (sessions.value(Outcomes.parser()).getTimeMillis() < tx.timeMillis() - SESSION_LIFE.toMillis()) {
                    tx.delete(sessions.key());
                }
            }
        }
    }

    /** Reports how far RocksDB has flushed by itself. Ratis purges the log up to there. */
    @Override
    public long takeSnapshot() {
        TermIndex position = flushedPosition();
        flushed = position;
        return position == null ? -1 : position.getIndex();
    }

    @Override
    public @Nullable SnapshotInfo getLatestSnapshot() {
        TermIndex position = flushed;
        return position == null ? null : new FileListSnapshotInfo(List.of(), position.getTerm(), position.getIndex());
    }

    private @Nullable TermIndex flushedPosition() {
        byte[] value = db.getFlushed(APPLIED);
        return value == null ? null : TermIndex.valueOf(Key.numberAt(value, 0), Key.numberAt(value, 8));
    }
}
