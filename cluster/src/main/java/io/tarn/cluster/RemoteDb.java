package io.tarn.cluster;

import com.google.protobuf.ByteString;
import io.tarn.cluster.proto.FetchReply;
import io.tarn.cluster.proto.FetchRequest;
import io.tarn.cluster.proto.SyncReply;
import io.tarn.cluster.proto.SyncRequest;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The leader's database as seen by a process that has no member to read from.
 *
 * <p>Each barrier that finds a newer index starts an {@link Epoch}: the leader keeps that moment for as long as we say
 * that it is in use, and names the keys changed since our last. Those leave the cache before the epoch is published.
 */
final class RemoteDb {
    static final class Epoch {
        final long index;
        final SpanCache cache;
        // Since the epoch before.
        private final NavigableSet<byte[]> changed;
        // Counts one more while it is the newest.
        private final AtomicInteger users = new AtomicInteger(1);
        private @Nullable Epoch next;

        private Epoch(long index, SpanCache cache, NavigableSet<byte[]> changed) {
            this.index = index;
            this.cache = cache;
            this.changed = changed;
        }

        void leave() {
            users.decrementAndGet();
        }
    }

    private static final long CACHE_BYTES = Runtime.getRuntime().maxMemory() / 8;

    private final LeaderLink link;
    private final long reader = new SecureRandom().nextLong();
    private final List<Epoch> older = new ArrayList<>();
    private volatile Epoch newest = new Epoch(-1, new SpanCache(CACHE_BYTES), new TreeSet<>(Arrays::compareUnsigned));

    RemoteDb(LeaderLink link) {
        this.link = link;
    }

    long index() {
        return newest.index;
    }

    /** The newest epoch. Leave it after use. */
    Epoch enter() {
        Epoch epoch;
        do {
            epoch = newest;
        } while (epoch.users.getAndUpdate(count -> count == 0 ? 0 : count + 1) == 0);
        return epoch;
    }

    /** Makes the call. Unless the request names a member to read from, it also brings the cache up to date. */
    SyncReply sync(SyncRequest.Builder request) {
        synchronized (this) {
            older.removeIf(epoch -> epoch.users.get() == 0);
            older.forEach(epoch -> request.addInUse(epoch.index));
            request.setReader(reader).setCached(newest.index);
        }
        SyncReply reply = link.call(RemoteReaders.SYNC, request.build());
        if (request.getMember().isEmpty()) {
            advance(reply);
        }
        return reply;
    }

    private synchronized void advance(SyncReply reply) {
        Epoch previous = newest;
        if (reply.getIndex() > previous.index) {
            NavigableSet<byte[]> changed = new TreeSet<>(Arrays::compareUnsigned);
            reply.getChangedList().forEach(key -> changed.add(key.toByteArray()));
            changed.forEach(previous.cache::invalidate);
            if (reply.getKnowsChanges()) {
                newest = new Epoch(reply.getIndex(), previous.cache, changed);
                previous.next = newest;
            } else {
                newest = new Epoch(reply.getIndex(), new SpanCache(CACHE_BYTES), changed);
            }
            older.add(previous);
            previous.leave();
        }
    }

    /**
     * The first rows of a range, or null if the leader no longer keeps the epoch's moment.
     *
     * @param to null for the one row at {@code from}
     */
    @Nullable
    Span fetch(Epoch epoch, byte[] from, byte @Nullable [] to, int maxRows) {
        FetchRequest request = FetchRequest.newBuilder()
                .setReader(reader)
                .setIndex(epoch.index)
                .setFrom(ByteString.copyFrom(from))
                .setTo(to == null ? ByteString.EMPTY : ByteString.copyFrom(to))
                .setMaxRows(maxRows)
                .build();
        FetchReply reply = link.call(RemoteReaders.FETCH, request);
        if (reply.getGone()) {
            return null;
        }
        Span span = new Span(from, to == null ? Key.after(from) : to, epoch.index, reply);
        cacheIfUnchanged(epoch, span);
        return span;
    }

    private synchronized void cacheIfUnchanged(Epoch epoch, Span span) {
        for (Epoch later = epoch.next; later != null; later = later.next) {
            byte[] changed = later.changed.ceiling(span.from);
            if (changed != null && span.endsAfter(changed)) {
                return;
            }
        }
        epoch.cache.add(span);
    }
}
