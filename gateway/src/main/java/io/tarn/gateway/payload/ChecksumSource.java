package io.tarn.gateway.payload;

import com.google.protobuf.ByteString;
import io.tarn.objects.ByteSource;
import java.nio.ByteBuffer;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;

/** Computes checksums of the bytes that pass through it. */
public final class ChecksumSource implements ByteSource {
    private final ByteSource source;
    private final Map<ChecksumAlgorithm, Hasher> running = new EnumMap<>(ChecksumAlgorithm.class);
    private final Map<ChecksumAlgorithm, ChecksumValue> finished = new EnumMap<>(ChecksumAlgorithm.class);

    public ChecksumSource(ByteSource source) {
        this.source = source;
    }

    /** Call before reading. Asking twice costs no more than asking once. */
    public ChecksumSource compute(ChecksumAlgorithm algorithm) {
        running.computeIfAbsent(algorithm, ChecksumAlgorithm::newHasher);
        return this;
    }

    @Override
    public int read(ByteBuffer destination) {
        int start = destination.position();
        int count = source.read(destination);
        if (count > 0) {
            running.values().forEach(hasher -> hasher.update(destination.slice(start, count)));
        }
        return count;
    }

    /** Call once everything is read. */
    public ChecksumValue result(ChecksumAlgorithm algorithm) {
        Hasher hasher = Objects.requireNonNull(running.get(algorithm));
        return finished.computeIfAbsent(
                algorithm, _ -> new ChecksumValue(algorithm, ByteString.copyFrom(hasher.finish())));
    }
}
