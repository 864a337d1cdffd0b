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
 */
final class StripedUpload implements Upload {
    /** A write under way. It yields nothing, or if it failed a copy of its bytes, as the caller's are gone by then. */
    private record Write(Extent extent, CompletableFuture<Optional<ByteBuffer>> unwritten) {}

    private final WritePath path;
    private final OpenContainers containers;
    private final Urgency urgency;
    private final List<Extent> extents = new ArrayList<>();
    private final List<Container> pinned = new ArrayList<>();

    private @Nullable Container current;
    private @Nullable Write write;
    private boolean hasUnsyncedBytes;
    private boolean accepting = true;

    StripedUpload(WritePath path, Urgency urgency) {
        this.path = path;
        this.containers = path.containers();
        this.urgency = urgency;
    }

    @Override
    public void append(ByteBuffer unit) {
        if (unit.remaining() != path.unitBytes()) {
            throw new IllegalArgumentException(
                    "a unit is %d bytes, not %d".formatted(path.unitBytes(), unit.remaining()));
        }
        consume(unit, () -> writeStripes(unit));
        accepting = true;
    }

    @Override
    public List<Extent> finish(ByteBuffer rest) {
        if (rest.remaining() > path.unitBytes()) {
            throw new IllegalArgumentException("%d bytes are more than a unit".formatted(rest.remaining()));
        }
        consume(rest, () -> writeRest(rest));
        return List.copyOf(extents);
    }

    private void consume(ByteBuffer bytes, Runnable writer) {
        if (!accepting) throw new IllegalStateException("the upload has finished, failed or been closed");
        accepting = false;
        if (bytes.hasRemaining()) path.space().admit(urgency, bytes.remaining());
        try {
            writer.run();
        } catch (StoreException e) {
            // A disk that filled up since it was last asked looks like a failed node. Name the real cause.
            path.space().measure(urgency, 0);
            throw e;
        }
        bytes.position(bytes.limit());
    }

    private void writeRest(ByteBuffer rest) {
        int tailBytes = current == null ? rest.remaining() : rest.remaining() % path.stripeBytes();
        ByteBuffer stripes = rest.slice(rest.position(), rest.remaining() - tailBytes);
        GroupCommit.Request tail =
                tailBytes == 0 ? null : path.groupCommit().submit(rest.slice(rest.limit() - tailBytes, tailBytes));
        try {
            if (stripes.hasRemaining()) writeStripes(stripes);
            awaitWrite();
            leaveContainer();
        } finally {
            if (tail != null) tail.await(pinned).forEach(this::add);
        }
    }

    private void writeStripes(ByteBuffer stripes) {
        awaitWrite();
        startWrite(stripes);
    }

    private void startWrite(ByteBuffer stripes) {
        if (current != null && !containers.takesAppends(current)) leaveContainer();
        if (current == null) {
            current = containers.checkOut(Kind.STRIPED);
            pinned.add(current);
        }
        Extent extent = new Extent(current.id(), current.writer.writtenBytes(), stripes.remaining());
        Rows rows = current.writer.encode(List.of(stripes), path.buffers());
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
                hasUnsyncedBytes = true;
            } else if (attempt < containers.attempts()) {
                startWrite(unwritten.get());
            } else {
                throw new StoreException(
                        Reason.UNAVAILABLE, "Writes failed in %d containers in a row".formatted(attempt));
            }
        }
    }

    private void leaveContainer() {
        if (current == null) return;
        if (hasUnsyncedBytes) current.writer.sync();
        hasUnsyncedBytes = false;
        containers.checkIn(current);
        current = null;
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
