package io.tarn.objects;

import com.google.protobuf.ByteString;
import io.tarn.cluster.Pacer;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Namespace;
import io.tarn.metadata.proto.StorageClass;
import io.tarn.objects.crypto.DataKey;
import io.tarn.objects.crypto.Frames;
import io.tarn.objects.crypto.Sealer;
import io.tarn.objects.digest.Md5;
import io.tarn.objects.digest.Md5Lanes;
import io.tarn.objects.zstd.Compression;
import io.tarn.objects.zstd.Compressor;
import io.tarn.placement.Upload;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Takes bytes in: hashes them, perhaps compresses and encrypts them, and returns once every shard is synced. */
public final class Staging {
    /**
     * What the bytes are to become.
     *
     * @param partNumber 0 for a whole object
     */
    public record Target(String bucket, @Nullable DataKey key, int partNumber, StorageClass storageClass) {
        public Target(String bucket, @Nullable DataKey key, int partNumber) {
            this(bucket, key, partNumber, StorageClass.STANDARD);
        }

        public static Target object(String bucket, @Nullable DataKey key) {
            return new Target(bucket, key, 0);
        }

        public Target in(StorageClass chosen) {
            return new Target(bucket, key, partNumber, chosen);
        }
    }

    private final Namespace namespace;
    private final MemoryBudget memory;
    private final Pacer pacer;
    private final Function<Target, Upload> uploads;
    private final Md5Lanes md5Lanes = new Md5Lanes();

    Staging(BackEnd backEnd, MemoryBudget memory, Pacer pacer, Function<Target, Upload> uploads) {
        this.namespace = backEnd.namespace();
        this.memory = memory;
        this.pacer = pacer;
        this.uploads = uploads;
    }

    /** Reads exactly {@code size} bytes from the source. */
    public StagedBlob stage(Target target, ByteSource source, long size) {
        return stage(target, source, size, size);
    }

    /** Reads to the source's end, but no further than {@code mostBytes}. */
    public StagedBlob stageUpTo(Target target, ByteSource source, long mostBytes) {
        return stage(target, source, 0, mostBytes);
    }

    private StagedBlob stage(Target target, ByteSource source, long leastBytes, long mostBytes) {
        Frames frames = target.key() == null ? null : target.key().newFrames(target.partNumber());
        boolean compressing = Compression.isOn(namespace, target.bucket());
        long mostPacked = compressing ? Compression.mostBytes(mostBytes) : mostBytes;
        long mostStored = frames == null ? mostPacked : Frames.storedBytes(mostPacked);
        Upload upload = uploads.apply(target);
        int unitBytes = upload.unitBytes();
        // A short upload's compressor may keep a frame on the heap, so the budget is asked for that too.
        long bufferBytes =
                mostStored + (compressing && frames != null ? Math.min(mostBytes, Compression.FRAME_BYTES) : 0);
        try (MemoryBudget.Turns turns =
                        memory.forUpload((int) Math.min(bufferBytes, unitBytes), mostStored > unitBytes);
                Md5 md5 = md5Lanes.open(mostBytes)) {
            Intake intake = new Intake(source, md5, leastBytes, mostBytes);
            Compressor compressor = compressing ? new Compressor(intake::take, mostBytes) : null;
            Consumer<ByteBuffer> packed = compressor == null ? intake::take : compressor::fill;
            Consumer<ByteBuffer> stored = frames == null ? packed : new Sealer(packed, mostPacked, frames)::fill;
            for (long left = mostStored; ; left -= unitBytes) {
                pacer.noteClient();
                ByteBuffer buffer = turns.next().limit((int) Math.min(left, unitBytes));
                stored.accept(buffer);
                if (buffer.flip().remaining() < unitBytes || left == unitBytes) {
                    StagedBlob.Plaintext plain = new StagedBlob.Plaintext(
                            intake.size,
                            ByteString.copyFrom(md5.digest()),
                            compressor == null ? null : compressor.result());
                    return new StagedBlob(namespace, target, frames, upload, Extents.of(upload.finish(buffer)), plain);
                }
                upload.append(buffer);
            }
        } catch (RuntimeException e) {
            upload.close();
            throw e;
        }
    }

    /** Counts and hashes the plaintext, in runs as long as the buffer allows: those can share vector lanes. */
    private static final class Intake {
        private final ByteSource source;
        private final Md5 md5;
        private final long leastBytes;
        private final long mostBytes;
        private long size;

        Intake(ByteSource source, Md5 md5, long leastBytes, long mostBytes) {
            this.source = source;
            this.md5 = md5;
            this.leastBytes = leastBytes;
            this.mostBytes = mostBytes;
        }

        /** Fills the buffer, unless the end comes first. */
        void take(ByteBuffer into) {
            ByteBuffer run = into.slice(into.position(), (int) Math.min(into.remaining(), mostBytes - size));
            for (int count = 0; count >= 0 && run.hasRemaining(); ) {
                count = source.read(run);
            }
            size += run.position();
            if (run.hasRemaining() && size < leastBytes) {
                throw new StoreException(Reason.INVALID_ARGUMENT, "The body is shorter than its declared length.");
            }
            into.position(into.position() + run.position());
            md5.update(run.flip());
        }
    }

    void close() {
        md5Lanes.close();
    }
}
