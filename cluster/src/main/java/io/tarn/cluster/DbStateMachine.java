package io.tarn.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.proto.Batch;
import io.tarn.cluster.proto.Outcome;
import io.tarn.cluster.proto.Outcomes;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftConfigurationProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftGroupMemberId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.FileInfo;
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
    /** What the member around it hears and decides. */
    interface Listener {
        void beforeApply();

        /** Enough has been applied that a purge is worth trying. */
        void logGrew();

        /** The last entry that no follower still needs. */
        long purgeLimit();

        void elected();

        /** It has applied every entry of earlier terms. */
        void caughtUpAsLeader(long term);

        void deposed();

        void shutDown();
    }

    private static final Logger log = LoggerFactory.getLogger(DbStateMachine.class);
    private static final byte[] MEMBERS = {0, 'c'};
    private static final byte[] SESSIONS = {0, 's'};
    // Far longer than anyone retries a batch.
    private static final Duration SESSION_LIFE = Duration.ofDays(7);
    // Commands that are refused fill the log but not the memtable, so RocksDB may see no need to flush.
    private static final long MAX_UNFLUSHED_LOG_BYTES = 64 << 20;

    private final Database db;
    private final Rules rules;
    private final Listener listener;
    private final List<FileInfo> standIn;
    private final AtomicReference<@Nullable String> firstFailure = new AtomicReference<>();
    private volatile @Nullable TermIndex flushed;
    private long purgedIndex;
    private long appliedTerm;
    private long bytesSinceFlush;
    private boolean skipsTheRest;
    // Starts full, so that a server which is often restarted also purges.
    private long bytesSincePurge = RaftSettings.SEGMENT_BYTES;

    /** @param anyFile a small one. Ratis tells a follower of a snapshot only if it has a file; {@link PeerRpc} drops it */
    DbStateMachine(Database db, Rules rules, Path anyFile, Listener listener) {
        this.db = db;
        this.rules = rules;
        this.listener = listener;
        standIn = List.of(new FileInfo(anyFile.toAbsolutePath(), null));
        purgedIndex = db.index();
        TermIndex position = db.flushedPosition();
        flushed = position;
        if (position != null) {
            setLastAppliedTermIndex(position);
        }
    }

    /** The last log entry that set the members. */
    static byte @Nullable [] membersEntry(View view) {
        return view.get(MEMBERS);
    }

    static boolean isMarked(View view, String fact) {
        return view.get(markKey(fact)) != null;
    }

    private static byte[] markKey(String fact) {
        return Key.in(0).tail(("m" + fact).getBytes(UTF_8)).bytes();
    }

    static Message message(byte[] bytes) {
        return Message.valueOf(UnsafeByteOperations.unsafeWrap(bytes));
    }

    @Override
    public void notifyLeaderChanged(RaftGroupMemberId self, RaftPeerId leader) {
        if (self.getPeerId().equals(leader)) {
            listener.elected();
        }
    }

    @Override
    public void notifyLeaderReady() {
        listener.caughtUpAsLeader(appliedTerm);
    }

    @Override
    public void notifyNotLeader(Collection<TransactionContext> pending) {
        listener.deposed();
    }

    /** Why the log takes no more commands, if it does not. */
    Optional<String> failure() {
        return Optional.ofNullable(firstFailure.get());
    }

    /** After a failed write Ratis stays up, but fails every later one. */
    @Override
    public void notifyLogFailed(Throwable cause, @Nullable LogEntryProto entry) {
        firstFailure.compareAndSet(null, cause.toString());
        listener.shutDown();
    }

    @Override
    public void close() {
        listener.shutDown();
    }

    /** Kept in the database so that a checkpoint says who the members were. */
    @Override
    public void notifyConfigurationChanged(long term, long index, RaftConfigurationProto members) {
        appliedTerm = term;
        byte[] entry = LogEntryProto.newBuilder()
                .setTerm(term)
                .setIndex(index)
                .setConfigurationEntry(members)
                .build()
                .toByteArray();
        applyEntry(TermIndex.valueOf(term, index), 0, tx -> {
            tx.put(MEMBERS, entry);
            return entry;
        });
    }

    @Override
    public CompletableFuture<Message> applyTransaction(TransactionContext context) {
        LogEntryProto entry = context.getLogEntry();
        Batch batch = View.parse(entry.getStateMachineLogEntry().getLogData().toByteArray(), Batch.parser());
        byte[] outcomes = applyEntry(TermIndex.valueOf(entry), batch.getTimeMillis(), tx -> applyOnce(tx, batch));
        updateLastAppliedTermIndex(entry.getTerm(), entry.getIndex());
        if (outcomes == null) {
            return CompletableFuture.failedFuture(Waits.stopping());
        }
        bytesSinceFlush += entry.getSerializedSize();
        // Ratis's own trigger counts entries, and ours range from bytes to megabytes.
        bytesSincePurge += entry.getSerializedSize();
        if (bytesSincePurge >= RaftSettings.SEGMENT_BYTES / 2) {
            bytesSincePurge = 0;
            listener.logGrew();
        }
        return CompletableFuture.completedFuture(message(outcomes));
    }

    /** Null if the entry is left for the next start. */
    private byte @Nullable [] applyEntry(TermIndex position, long timeMillis, Function<Transaction, byte[]> changes) {
        if (skipsTheRest) {
            return null;
        }
        try {
            listener.beforeApply();
            return db.apply(position, timeMillis, changes);
        } catch (RuntimeException | Error e) {
            firstFailure.compareAndSet(null, e.toString());
            if (!db.isClosing()) {
                throw e;
            }
            // Ratis would never finish closing if this threw.
            skipsTheRest = true;
            return null;
        }
    }

    private byte[] applyOnce(Transaction tx, Batch batch) {
        if (batch.getCommandsCount() == 0) {
            batch.getMarksList().forEach(fact -> tx.put(markKey(fact), new byte[0]));
            return new byte[0];
        }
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

    /** Reports how far RocksDB has flushed by itself, if followers have got that far. Ratis purges the log up to there. */
    @Override
    public long takeSnapshot() {
        TermIndex position = db.flushedPosition();
        if (!Objects.equals(position, flushed)) {
            bytesSinceFlush = 0;
        } else if (bytesSinceFlush > MAX_UNFLUSHED_LOG_BYTES) {
            bytesSinceFlush = 0;
            db.startFlush();
        }
        flushed = position;
        long index = position == null ? -1 : Math.min(position.getIndex(), listener.purgeLimit());
        if (index < purgedIndex) {
            return -1;
        }
        purgedIndex = index;
        return index;
    }

    @Override
    public @Nullable SnapshotInfo getLatestSnapshot() {
        TermIndex position = flushed;
        return position == null ? null : new FileListSnapshotInfo(standIn, position.getTerm(), position.getIndex());
    }
}
