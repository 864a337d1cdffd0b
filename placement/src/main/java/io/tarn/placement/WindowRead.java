package io.tarn.placement;

import com.google.protobuf.ByteString;
import io.tarn.placement.Nodes.Reach;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One read of up to a few MiB from one layout, by one thread. Sets of shards are bit masks.
 *
 * <p>It goes in rounds. Each chooses the cheapest shards that can supply what is still to be read, asks all the remote
 * ones at once, one call each, and copies out pages as it checks them. A shard that is late, missing or damaged ends
 * the round, and costs more in the next, which keeps the replies that have come. That one rule gives the choice of a
 * copy, degraded reads and hedging. Local shards are read on this thread, and so are never hedged.
 *
 * <p>No buffer is borrowed while a round waits for the network.
 */
final class WindowRead {
    /** One read from one shard: small enough to be checked and copied out while still in the processor's cache. */
    private static final int RUN_PAGES = Layout.CELL_PAGES;

    /** Bound one call to 1 MiB, and one rebuild to 4 MiB. */
    private static final int MOST_ROWS = 256;

    private static final int MOST_PAGES = 1024;

    record Buffers(BufferPool runs, BufferPool rebuilds) {}

    /** Rows {@code from} to {@code to}, which is not among them. */
    private record Span(long from, long to) {
        Span with(@Nullable Span other) {
            return other == null ? this : new Span(Math.min(from, other.from), Math.max(to, other.to));
        }

        boolean covers(Span other) {
            return from <= other.from && other.to <= to;
        }

        int rows() {
            return (int) (to - from);
        }
    }

    private record Fetch(RemoteNode node, Span span, CompletableFuture<ByteString> reply) {}

    private final Nodes nodes;
    private final Buffers buffers;
    private final Codec.Coded coded;
    private final Layout layout;
    private final ByteBuffer into;
    private final long origin;
    private final long end;
    private final @Nullable Fetch[] fetches;
    private final int suspect;

    private int late;
    private int failed;
    private boolean metDamage;
    private boolean metDownNode;
    private @Nullable String silence;

    /** @param suspect shards that failed other reads just now, and are asked only if they must be */
    WindowRead(Nodes nodes, Buffers buffers, Codec.Coded coded, int suspect, long offset, ByteBuffer into) {
        this.nodes = nodes;
        this.buffers = buffers;
        this.coded = coded;
        this.layout = coded.layout;
        this.suspect = suspect;
        this.into = into;
        this.origin = offset - into.position();
        this.fetches = new Fetch[layout.shards()];
        int stripes = Math.max(1, Math.min(MOST_ROWS, MOST_PAGES / layout.shards()) / layout.cellPages());
        this.end =
                Math.min(offset + into.remaining(), (offset / layout.stripeBytes() + stripes) * layout.stripeBytes());
    }

    /** Advances the buffer to its limit or the window's end. Returns false if it stopped at a page that it cannot get. */
    boolean run() {
        while (offset() < end) {
            if (!round() && !salvageRun()) return false;
        }
        return true;
    }

    /** A node answered with a page that is bad or missing. */
    boolean metDamage() {
        return metDamage;
    }

    int failedShards() {
        return failed;
    }

    /** Whether there is cause to think that shards have moved. */
    boolean doubtsLayout() {
        return failed != 0 || metDownNode;
    }

    /** Why a node did not answer, if one did not. */
    @Nullable
    String silence() {
        return silence;
    }

    private long offset() {
        return origin + into.position();
    }

    /** Returns false, having done nothing, if too few shards are left. */
    private boolean round() {
        @Nullable Span[] spans = wantedSpans();
        int wanted = 0;
        for (int shard = 0; shard < spans.length; shard++) wanted |= spans[shard] == null ? 0 : 1 << shard;
        int sources = chooseSources(wanted);
        if (sources == 0) return false;

        Span lost = null;
        if (layout.scheme().data() == 1) {
            spans[Integer.numberOfTrailingZeros(sources)] = spans[0];
        } else {
            for (int shard = 0; shard < spans.length; shard++) {
                Span span = spans[shard];
                if (span != null && !has(sources, shard)) lost = span.with(lost);
            }
            if (lost == null) sources = wanted;
        }
        if (!fetch(sources, spans, lost)) return true;
        if (lost == null) copyOut(sources, null, null);
        else rebuildAndCopyOut(sources, wanted & ~sources, lost);
        return true;
    }

    private @Nullable Span[] wantedSpans() {
        @Nullable Span[] spans = new Span[layout.shards()];
        for (long page = offset() / Page.PAYLOAD_BYTES, count; (count = runPages(page)) > 0; page += count) {
            long row = layout.rowOf(page);
            int shard = layout.shardOf(page);
            spans[shard] = new Span(row, row + count).with(spans[shard]);
        }
        return spans;
    }

    /** How many wanted pages, from this one on, are read together. */
    private int runPages(long page) {
        long left = Math.ceilDiv(end, Page.PAYLOAD_BYTES) - page;
        return (int) Math.min(left, Math.min(RUN_PAGES, layout.adjacentPages(page)));
    }

    /** The wanted shards if all are prompt, else the k cheapest, or none if fewer are left. */
    private int chooseSources(int wanted) {
        int data = layout.scheme().data();
        int chosen = 0;
        if (data > 1) {
            for (int shard = 0; shard < data; shard++) {
                if (has(wanted & ~failed, shard) && reach(shard).compareTo(Reach.PROMPT) <= 0) chosen |= 1 << shard;
            }
            if (chosen == wanted) return chosen;
        }
        for (Reach cost : Reach.values()) {
            // Of equals, a wanted shard saves a rebuild.
            for (int among : new int[] {wanted, ~wanted}) {
                for (int shard = 0; shard < layout.shards(); shard++) {
                    if (has(among & ~chosen & ~failed, shard) && reach(shard) == cost) chosen |= 1 << shard;
                    if (Integer.bitCount(chosen) == data) return chosen;
                }
            }
        }
        return 0;
    }

    private Reach reach(int shard) {
        Fetch fetch = fetches[shard];
        if (fetch != null && fetch.reply.isDone()) return Reach.PROMPT;
        Reach reach =
                has(suspect, shard) ? Reach.DOWN : nodes.reach(layout.nodes().get(shard));
        metDownNode |= reach == Reach.DOWN;
        return reach == Reach.PROMPT && has(late, shard) ? Reach.SLOW : reach;
    }

    /** Asks the remote sources for their own rows and the lost ones. Returns whether all have answered in time. */
    private boolean fetch(int sources, @Nullable Span[] spans, @Nullable Span lost) {
        List<CompletableFuture<?>> awaited = new ArrayList<>(0);
        int bytes = 0;
        for (int shard = 0; shard < spans.length; shard++) {
            Span span = lost == null ? spans[shard] : lost.with(spans[shard]);
            if (!has(sources, shard) || span == null) continue;
            Fetch fetch = startFetch(shard, span);
            if (fetch == null || fetch.reply.isDone()) continue;
            awaited.add(fetch.reply);
            bytes += span.rows() * Page.BYTES;
        }
        if (!awaited.isEmpty()) {
            CompletableFuture.allOf(awaited.toArray(CompletableFuture[]::new))
                    .exceptionally(_ -> null)
                    .completeOnTimeout(null, nodes.patienceNanos(bytes), TimeUnit.NANOSECONDS)
                    .join();
        }
        boolean answered = (sources & failed) == 0;
        for (int shard = 0; shard < spans.length; shard++) {
            Fetch fetch = fetches[shard];
            if (!has(sources, shard) || fetch == null || fetch.reply.isDone()) continue;
            if (!has(late, shard)) fetch.node.peer().suspect();
            late |= 1 << shard;
            answered = false;
        }
        return answered;
    }

    /** Null unless the shard is remote. */
    private @Nullable Fetch startFetch(int shard, Span needed) {
        Fetch earlier = fetches[shard];
        if (earlier != null && earlier.span.covers(needed)) return earlier;
        // A shard's span only grows, so rounds that change their mind cannot go on for ever.
        Span span = needed.with(earlier == null ? null : earlier.span);
        fetches[shard] = null;
        try {
            if (nodes.get(layout.nodes().get(shard)) instanceof RemoteNode node) {
                fetches[shard] = new Fetch(
                        node, span, node.fetch(layout.shard(shard), span.from * Page.BYTES, span.rows() * Page.BYTES));
            }
        } catch (IOException e) {
            fail(shard, e);
        }
        return fetches[shard];
    }

    private void rebuildAndCopyOut(int sources, int missing, Span lost) {
        try (Rows rows = new Rows(coded, lost.from, lost.rows(), buffers.rebuilds)) {
            for (int shard = 0; shard < layout.shards(); shard++) {
                if (has(sources, shard) && !load(rows, shard, lost.from)) return;
            }
            rows.rebuild(missing);
            copyOut(sources, rows, lost);
        }
    }

    /** Copies to the window's end, or up to a run that fails its check. */
    private void copyOut(int sources, @Nullable Rows rebuilt, @Nullable Span rebuiltSpan) {
        ByteBuffer pages = buffers.runs.take(RUN_PAGES * Page.BYTES);
        try {
            while (offset() < end) {
                long page = offset() / Page.PAYLOAD_BYTES;
                int count = runPages(page);
                int shard = layout.scheme().data() == 1 ? Integer.numberOfTrailingZeros(sources) : layout.shardOf(page);
                long row = layout.rowOf(page);
                if (rebuilt != null && rebuiltSpan != null && rebuiltSpan.covers(new Span(row, row + count))) {
                    copyPayload(rebuilt.pages(shard, (int) (row - rebuiltSpan.from), count), count);
                } else if (readRun(shard, row, count, pages)) {
                    copyPayload(pages, count);
                } else {
                    return;
                }
            }
        } finally {
            buffers.runs.give(pages);
        }
    }

    private boolean readRun(int shard, long row, int count, ByteBuffer pages) {
        if (!read(shard, row, pages.clear().limit(count * Page.BYTES))) return false;
        boolean sound = !pages.hasRemaining();
        for (int i = 0; sound && i < count; i++)
            sound = Page.isSound(pages, i * Page.BYTES, coded.salts[shard], row + i);
        if (!sound) fail(shard, null);
        return sound;
    }

    private boolean load(Rows rows, int shard, long row) {
        ByteBuffer pages = rows.pages(shard, 0, rows.count());
        if (!read(shard, row, pages)) return false;
        boolean sound = rows.check(shard, pages.position() / Page.BYTES);
        if (!sound) fail(shard, null);
        return sound;
    }

    /** Takes unchecked pages from the shard's reply, or else from its node. Returns false if that failed. */
    private boolean read(int shard, long row, ByteBuffer pages) {
        Fetch fetch = fetches[shard];
        try {
            if (fetch != null && fetch.span.covers(new Span(row, row + pages.remaining() / Page.BYTES))) {
                ByteString bytes = RemoteNode.await(fetch.reply);
                int from = (int) Math.min(bytes.size(), (row - fetch.span.from) * Page.BYTES);
                bytes.substring(from, Math.min(bytes.size(), from + pages.remaining()))
                        .copyTo(pages);
            } else {
                nodes.read(layout.nodes().get(shard), layout.shard(shard), row * Page.BYTES, pages);
            }
            return true;
        } catch (IOException | UncheckedIOException e) {
            fail(shard, e);
            return false;
        }
    }

    private void fail(int shard, @Nullable Exception cause) {
        failed |= 1 << shard;
        if (cause instanceof Node.Unreachable) silence = cause.getMessage();
        else metDamage = true;
    }

    /** The last resort, for damage on more than m shards: each row of the next run may still have k sound pages. */
    private boolean salvageRun() {
        long page = offset() / Page.PAYLOAD_BYTES;
        int count = runPages(page);
        int shard = layout.shardOf(page);
        long row = layout.rowOf(page);
        try (Rows rows = new Rows(coded, row, count, buffers.rebuilds)) {
            // The wanted shard comes first: its other pages may be the ones that their rows cannot do without.
            for (int i = 0; i < layout.shards() && !rows.canSupply(shard); i++)
                load(rows, (shard + i) % layout.shards(), row);
            if (!rows.canSupply(shard)) return false;
            rows.rebuild(1 << shard);
            copyPayload(rows.pages(shard, 0, count), count);
            return true;
        }
    }

    private void copyPayload(ByteBuffer pages, int count) {
        for (int page = 0; page < count; page++) {
            int from = page == 0 ? (int) (offset() % Page.PAYLOAD_BYTES) : 0;
            int bytes = Math.min(Page.PAYLOAD_BYTES - from, into.remaining());
            into.put(into.position(), pages, page * Page.BYTES + from, bytes).position(into.position() + bytes);
        }
    }

    private static boolean has(int shards, int shard) {
        return (shards >> shard & 1) != 0;
    }
}
