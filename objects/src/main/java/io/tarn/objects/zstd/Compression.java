package io.tarn.objects.zstd;

import com.google.protobuf.ByteString;
import io.tarn.metadata.Namespace;

/**
 * Whether a bucket compresses, and the form of a compressed blob.
 *
 * <pre>
 * frame 0 | frame 1 | ... | where frame 0 ends | where frame 1 ends | ...
 * </pre>
 *
 * <p>Each frame stands for 64 KiB of the original, and the last for what is left. It is a zstd frame, or the original
 * bytes if it is as long as they are. The table has eight big-endian bytes for each frame, so a reader finds any
 * entry without the others. Up to 16 frames, the row has the ends and the blob has no table. If no frame was worth
 * compressing there is neither, and the blob is a plain one.
 */
public final class Compression {
    static final int FORMAT = 1;
    public static final int FRAME_BYTES = 64 << 10;
    static final int MOST_FRAMES_IN_ROW = 16;

    private static final String SETTING = "compression";
    private static final ByteString ZSTD = ByteString.copyFromUtf8("zstd");

    private Compression() {}

    public static boolean isOn(Namespace namespace, String bucket) {
        return namespace.buckets().settings(bucket).containsKey(SETTING);
    }

    /** For later writes. What is stored stays as it is. */
    public static void set(Namespace namespace, String bucket, boolean on) {
        namespace.buckets().putSetting(bucket, SETTING, on ? ZSTD : null);
    }

    /** No blob of this many original bytes, or fewer, is longer. */
    public static long mostBytes(long size) {
        return size + tableBytes(size);
    }

    static long frames(long size) {
        return Math.ceilDiv(size, FRAME_BYTES);
    }

    static long tableBytes(long size) {
        return frames(size) > MOST_FRAMES_IN_ROW ? frames(size) * Long.BYTES : 0;
    }
}
