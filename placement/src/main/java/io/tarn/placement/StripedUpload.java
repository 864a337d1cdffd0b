package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.placement.OpenContainers.Container;
import io.tarn.placement.OpenContainers.Kind;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An upload. Its units go to a striped container that it has to itself, each written while the caller fetches the next,
 * and synced once at the end. Its tail, or all of it if it is less than a unit, goes through {@link GroupCommit}.
 *
 * <p>If a node is lost before the sync, the caller's earlier units are gone, but the other shards still have them. They
 * are read back from there, and written again in another container.
 */
final class StripedUpload implements Upload {
    /** A write under way. It yields nothing, or if it failed a copy of its bytes, as the caller's are gone by then. */
    private record Write(Extent extent, CompletableFuture<Optional<ByteBuffer>> unwritten) {}

    private final WritePath path;
    private final OpenContainers containers;
    private final Goal goal;
    private final Urgency urgency;
    private final List<Extent> extents = new ArrayList<>();
    private final List<Container> pinned = new ArrayList<>();

    private @Nullable Container current;
    private @Nullable Write write;

    /** At the end of the last extent. */
    private long unsyncedBytes;

    private int rewrites;
    private boolean accepting = true;

    StripedUpload(WritePath path, Goal goal, Urgency urgency) {
        this.path = path;
        this.containers = path.containers;
        this.goal = goal;
        this.urgency = urgency;
    }

    @Override
    public int unitBytes() {
        return goal.unitBytes();
    }

    @Override
    public void append(ByteBuffer unit) {
        if (unit.remaining() != unitBytes()) {
            throw new IllegalArgumentException("a unit is %d bytes, not %d".formatted(unitBytes(), unit.remaining()));
        }
        consume(unit, () -> writeStripes(unit));
        accepting = true;
    }

    @Override
    public List<Extent> finish(ByteBuffer rest) {
        if (rest.remaining() > unitBytes()) {
            throw new IllegalArgumentException("%d bytes are more than a unit".formatted(rest.remaining()));
        }
        consume(rest, () -> writeRest(rest));
        return List.copyOf(extents);
    }

    private void consume(ByteBuffer bytes, Runnable writer) {
        if (!accepting) throw new IllegalStateException("the upload has finished, failed or been closed");
        accepting = false;
        if (bytes.hasRemaining()) path.space.admit(urgency, bytes.remaining());
        try {
            writer.run();
        } catch (StoreException e) {
            // A disk that filled up since it was last asked looks like a failed node. Name the real cause.
            path.space.measure(urgency, 0);
            throw e;
        }
        bytes.position(bytes.limit());
    }

    private void writeRest(ByteBuffer rest) {
        int tailBytes = current == null ? rest.remaining() : rest.remaining() % goal.stripeBytes();
        ByteBuffer stripes = rest.slice(rest.position(), rest.remaining() - tailBytes);
        GroupCommit.Request tail =
                tailBytes == 0 ? null : path.groupCommit(goal).submit(rest.slice(rest.limit() - tailBytes, tailBytes));
        try {
            if (stripes.hasRemaining()) writeStripes(stripes);
            awaitWrite();
            while (current != null) leaveContainer(current);
        } finally {
            if (tail != null) tail.await(pinned).forEach(this::add);
        }
    }

    private void writeStripes(ByteBuffer stripes) {
        awaitWrite();
        startWrite(stripes);
    }

    private void startWrite(ByteBuffer stripes) {
        while (current != null && !containers.takesAppends(current)) leaveContainer(current);
        if (current == null) {
            current = containers.checkOut(goal, Kind.STRIPED);
            pinned.add(current);
        }
        Extent extent = new Extent(current.id(), current.writer.writtenBytes(), stripes.remaining());
        Rows rows = current.writer.encode(List.of(stripes), path.buffers);
        write = new Write(extent, current.writer.append(rows, false).handle((_, failure) -> {
            try (rows) {
                return failure == null ? Optional.empty() : Optional.of(rows.payload());
            }
        }));
    }

    /** Waits for the write under way, repeating it in other containers if it fails. */
    private void awaitWrite() {
        for (int attempt = 1; write != null; attempt++) {
            Write last = write;
            write = null;
            Optional<ByteBuffer> unwritten = last.unwritten.join();
            if (unwritten.isEmpty()) {
                add(last.extent);
                unsyncedBytes += last.extent.length();
            } else if (attempt < containers.attempts()) {
                startWrite(unwritten.get());
            } else {
                throw new StoreException(
                        Reason.UNAVAILABLE, "Writes failed in %d containers in a row".formatted(attempt));
            }
        }
    }

    /** If the sync fails, the upload is left in another container, with the same bytes unsynced. */
    private void leaveContainer(Container container) {
        long unsynced = unsyncedBytes;
        unsyncedBytes = 0;
        current = null;
        try {
            if (unsynced > 0) container.writer.sync();
            return;
        } catch (StoreException e) {
            if (++rewrites == containers.attempts()) throw e;
        } finally {
            containers.checkIn(container);
        }
        Extent last = extents.removeLast();
        long kept = last.length() - unsynced;
        if (kept > 0) extents.add(new Extent(last.container(), last.offset(), kept));
        rewrite(new Extent(last.container(), last.offset() + kept, unsynced));
    }

    private void rewrite(Extent extent) {
        ByteBuffer unit = ByteBuffer.allocate(unitBytes());
        for (long done = 0; done < extent.length(); done += unitBytes()) {
            unit.clear().limit((int) Math.min(unitBytes(), extent.length() - done));
            try {
                path.reader.read(extent.container(), extent.offset() + done, unit);
            } catch (StoreException e) {
                throw new StoreException(
                        Reason.UNAVAILABLE, "Too many storage nodes failed during the upload: " + e.getMessage());
            }
            writeStripes(unit.flip());
        }
        awaitWrite();
    }

    private void add(Extent next) {
        Extent last = extents.isEmpty() ? null : extents.getLast();
        if (last != null && last.container() == next.container() && last.offset() + last.length() == next.offset()) {
            extents.set(extents.size() - 1, new Extent(last.container(), last.offset(), last.length() + next.length()));
        } else {
            extents.add(next);
        }
    }

    @Override
    public void close() {
        accepting = false;
        if (write != null) write.unwritten.join();
        write = null;
        if (current != null) containers.checkIn(current);
        current = null;
        pinned.forEach(containers::unpin);
        pinned.clear();
    }
}
