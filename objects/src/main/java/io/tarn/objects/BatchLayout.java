package io.tarn.objects;

import static io.tarn.objects.Content.CHUNK_BYTES;

import io.tarn.cache.CacheGroup.Source;
import io.tarn.objects.tar.TarHeader;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A place in a batch's tar, which is a series of steps that each fit in a chunk: a header with the padding before it, or
 * up to 256 KiB of one sample. Only the second kind can fail, so what precedes a failure always ends inside a member.
 */
final class BatchLayout {
    /** @param content null if it is missing */
    record Sample(TarHeader header, @Nullable Content content) {}

    private static final long AT_HEADER = -1;
    private static final int END_BYTES = 2 * TarHeader.BLOCK_BYTES;

    private final List<Sample> samples;
    private int index;
    private long offset = AT_HEADER;

    BatchLayout(List<Sample> samples) {
        this.samples = samples;
    }

    static long length(List<Sample> samples) {
        long length = END_BYTES;
        for (Sample sample : samples) {
            TarHeader header = sample.header();
            length += header.length() + header.size() + TarHeader.padding(header.size());
        }
        return length;
    }

    BatchLayout copy() {
        BatchLayout copy = new BatchLayout(samples);
        copy.index = index;
        copy.offset = offset;
        return copy;
    }

    boolean isAtEnd() {
        return index > samples.size();
    }

    /** Passes the steps that one chunk takes, and returns their bytes. */
    int skipChunk(int mostColdReads) {
        int bytes = 0;
        for (int coldReads = 0; !isAtEnd() && coldReads < mostColdReads; advance()) {
            int step = stepBytes();
            if (bytes + step > CHUNK_BYTES) {
                break;
            }
            bytes += step;
            Content content = content();
            if (content != null && content.source() != Source.HIT) {
                coldReads++;
            }
        }
        return bytes;
    }

    /** Writes the next step. If that fails, the buffer's position stays. */
    void writeStep(ByteBuffer into) {
        Content content = content();
        if (content != null) {
            int start = into.position();
            try {
                content.read(content.range().offset() + offset, stepBytes(), into);
            } catch (RuntimeException e) {
                into.position(start);
                throw e;
            }
        } else if (index < samples.size()) {
            TarHeader.putZeros(paddingBefore(), into);
            samples.get(index).header().write(into);
        } else {
            TarHeader.putZeros(stepBytes(), into);
        }
        advance();
    }

    /** What the next step reads, unless it is a header. */
    private @Nullable Content content() {
        return offset == AT_HEADER ? null : samples.get(index).content();
    }

    private int stepBytes() {
        if (offset != AT_HEADER) {
            return (int) Math.min(CHUNK_BYTES, sizeOf(index) - offset);
        }
        return paddingBefore()
                + (index == samples.size()
                        ? END_BYTES
                        : samples.get(index).header().length());
    }

    private void advance() {
        offset = offset == AT_HEADER ? 0 : offset + CHUNK_BYTES;
        if (index == samples.size() || offset >= sizeOf(index)) {
            index++;
            offset = AT_HEADER;
        }
    }

    private int paddingBefore() {
        return index == 0 ? 0 : TarHeader.padding(sizeOf(index - 1));
    }

    private long sizeOf(int sample) {
        return samples.get(sample).header().size();
    }
}
