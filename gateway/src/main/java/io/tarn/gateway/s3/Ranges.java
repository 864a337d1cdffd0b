package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.Text;
import io.tarn.objects.ByteRange;
import org.jspecify.annotations.Nullable;

/** Byte ranges as headers write them. */
final class Ranges {
    private static final String UNIT = "bytes=";

    private Ranges() {}

    /** What a {@code Range} header selects; null means everything, which is also the answer to one not understood. */
    static @Nullable ByteRange ofHeader(@Nullable String header, long size) {
        Bounds bounds = header == null ? null : Bounds.parse(header);
        if (header == null || bounds == null) {
            return null;
        }
        boolean suffix = bounds.first < 0;
        if (suffix && bounds.last > 0 && size == 0) {
            return null; // Satisfiable by HTTP's rules, but no Content-Range can describe it.
        }
        long first = suffix ? Math.max(0, size - bounds.last) : bounds.first;
        if (first >= size) {
            throw S3Error.InvalidRange.because("The requested range is not satisfiable")
                    .with("RangeRequested", header)
                    .with("ActualObjectSize", size);
        }
        long last = suffix || bounds.last < 0 ? size - 1 : Math.min(bounds.last, size - 1);
        return new ByteRange(first, last - first + 1);
    }

    /** What {@code x-amz-copy-source-range} selects. Unlike a read's range, it must be exact. */
    static ByteRange ofCopySource(@Nullable String header, long size) {
        if (header == null) {
            return new ByteRange(0, size);
        }
        Bounds bounds = Bounds.parse(header);
        if (bounds == null || bounds.first < 0 || bounds.last < 0) {
            throw S3Error.InvalidArgument.because("x-amz-copy-source-range must have the form bytes=first-last.");
        }
        if (bounds.last >= size) {
            throw S3Error.InvalidArgument.because("Range specified is not valid for source object of size: " + size);
        }
        return new ByteRange(bounds.first, bounds.last - bounds.first + 1);
    }

    static String contentRange(ByteRange range, long size) {
        return "bytes " + range.offset() + "-" + (range.end() - 1) + "/" + size;
    }

    /** The numbers on each side of the dash, with -1 for one that is left out. */
    private record Bounds(long first, long last) {
        static @Nullable Bounds parse(String header) {
            int dash = header.indexOf('-');
            if (dash < 0 || !header.regionMatches(true, 0, UNIT, 0, UNIT.length())) {
                return null;
            }
            long first = Text.number(header.substring(UNIT.length(), dash));
            long last = Text.number(header.substring(dash + 1));
            boolean valid =
                    dash == UNIT.length() ? last >= 0 : first >= 0 && (dash == header.length() - 1 || last >= first);
            return valid ? new Bounds(first, last) : null;
        }
    }
}
