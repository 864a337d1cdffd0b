package io.tarn.gateway.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.util.UncheckedBooleanSupplier;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * How much is read from a socket at once. Large reads mean few system calls, so a connection's grow while they fill.
 * But each upload that waits for its turn holds one read, so once bodies hold much, connections share a fixed amount.
 */
final class ReadSizes extends AdaptiveRecvByteBufAllocator {
    static final int MAX_BYTES = 256 << 10;

    private static final int MIN_BYTES = 2048;
    private static final int FIRST_BYTES = 8192;
    private static final int SHARED_BYTES = 64 << 20;

    private final AtomicLong readAheadBytes;
    private final AtomicInteger connections;

    ReadSizes(AtomicLong readAheadBytes, AtomicInteger connections) {
        super(MIN_BYTES, FIRST_BYTES, MAX_BYTES);
        this.readAheadBytes = readAheadBytes;
        this.connections = connections;
    }

    private int limitBytes() {
        return readAheadBytes.get() < SHARED_BYTES
                ? MAX_BYTES
                : Integer.highestOneBit(SHARED_BYTES / Math.max(1, connections.get()));
    }

    @Override
    public ExtendedHandle newHandle() {
        return new Limited((ExtendedHandle) super.newHandle());
    }

    private final class Limited extends DelegatingHandle implements ExtendedHandle {
        private final ExtendedHandle adaptive;

        Limited(ExtendedHandle adaptive) {
            super(adaptive);
            this.adaptive = adaptive;
        }

        @Override
        public ByteBuf allocate(ByteBufAllocator allocator) {
            return allocator.ioBuffer(Math.min(guess(), limitBytes()));
        }

        @Override
        public boolean continueReading(UncheckedBooleanSupplier maybeMoreData) {
            return adaptive.continueReading(maybeMoreData);
        }
    }
}
