package io.tarn.placement;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.Semaphore;

/**
 * Reads containers in the cold tier, checking every page each time. A request there is slow and billed, so a read that
 * carries on where another stopped fetches the rest of its block, and what was fetched is kept for a few seconds.
 */
final class ColdReader {
    private static final int BLOCK_ROWS = 1024;

    /** A read that skips no more than this still carries on. */
    private static final int GAP_ROWS = 64;

    private static final int KEPT_BYTES = 32 << 20;

    private record Block(ShardId shard, long number) {}

    private record Fetched(long firstRow, ByteBuffer pages) {
        long endRow() {
            return firstRow + pages.capacity() / Page.BYTES;
        }
    }

    private final ColdNode cold;
    /** These bytes are outside the requests' memory budget, and more would be evicted before they were read. */
    private final Semaphore fetchesAhead = new Semaphore(KEPT_BYTES / (BLOCK_ROWS * Page.BYTES));

    private final Cache<Block, Fetched> recent = Caffeine.newBuilder()
            .maximumWeight(KEPT_BYTES)
            .<Block, Fetched>weigher((_, fetched) -> fetched.pages.capacity() + Page.BYTES)
            .expireAfterWrite(Duration.ofSeconds(10))
            .executor(Runnable::run)
            .build();

    ColdReader(ColdNode cold) {
        this.cold = cold;
    }

    /** Advances the buffer to its limit or the block's end. Returns false if it stopped at a bad or missing page. */
    boolean read(Codec.Coded coded, long offset, ByteBuffer into) throws IOException {
        long firstRow = offset / Page.PAYLOAD_BYTES;
        Block block = new Block(coded.layout.shard(0), firstRow / BLOCK_ROWS);
        long blockEnd = (block.number + 1) * BLOCK_ROWS;
        long endRow = Math.min(blockEnd, Math.ceilDiv(offset + into.remaining(), Page.PAYLOAD_BYTES));
        Fetched fetched = recent.getIfPresent(block);
        if (fetched == null || fetched.firstRow > firstRow || fetched.endRow() < endRow) {
            Fetched before = fetched != null ? fetched : recent.getIfPresent(new Block(block.shard, block.number - 1));
            boolean carriesOn = before != null && before.firstRow <= firstRow && firstRow <= before.endRow() + GAP_ROWS;
            boolean ahead = carriesOn && fetchesAhead.tryAcquire();
            try {
                int bytes = (int) ((ahead ? blockEnd : endRow) - firstRow) * Page.BYTES;
                fetched = new Fetched(firstRow, ByteBuffer.wrap(cold.get(block.shard, firstRow * Page.BYTES, bytes)));
            } finally {
                if (ahead) fetchesAhead.release();
            }
            recent.put(block, fetched);
        }
        ByteBuffer pages = fetched.pages.duplicate();
        for (long row = firstRow; row < endRow; row++) {
            int at = (int) (row - fetched.firstRow) * Page.BYTES;
            if (row >= fetched.endRow() || !Page.isSound(pages, at, coded.salts[0], row)) {
                recent.invalidate(block);
                return false;
            }
            int from = row == firstRow ? (int) (offset % Page.PAYLOAD_BYTES) : 0;
            into.put(pages.slice(at + from, Math.min(Page.PAYLOAD_BYTES - from, into.remaining())));
        }
        return true;
    }
}
