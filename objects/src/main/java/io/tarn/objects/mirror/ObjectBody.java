package io.tarn.objects.mirror;

import io.tarn.objects.Chunk;
import io.tarn.objects.ObjectReader;
import io.tarn.objects.digest.Md5;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.http.ContentStreamProvider;

/** A range of a stored object as a request's body. Unless it fits one chunk, each signing and retry reads it again. */
final class ObjectBody implements ContentStreamProvider, AutoCloseable {
    private final Supplier<ObjectReader> opener;
    private final Brake brake;
    private @Nullable ObjectReader reader;
    private @Nullable Chunk chunk;

    ObjectBody(Supplier<ObjectReader> opener, Brake brake) {
        this.opener = opener;
        this.brake = brake;
    }

    byte[] md5() {
        restart();
        Md5 md5 = Md5.plain();
        for (ByteBuffer bytes = unread(); bytes != null; bytes = unread()) {
            md5.update(bytes);
            bytes.position(bytes.limit());
        }
        return md5.digest();
    }

    /** Ends the stream before it. */
    @Override
    public InputStream newStream() {
        restart();
        return new InputStream() {
            @Override
            public int read() {
                ByteBuffer bytes = unread();
                return bytes == null ? -1 : Byte.toUnsignedInt(bytes.get());
            }

            @Override
            public int read(byte[] into, int offset, int length) {
                ByteBuffer bytes = unread();
                if (bytes == null) {
                    return length == 0 ? 0 : -1;
                }
                int count = Math.min(length, bytes.remaining());
                bytes.get(into, offset, count);
                return count;
            }
        };
    }

    private void restart() {
        if (reader != null
                && chunk != null
                && chunk.bytes().limit() == reader.range().length()) {
            chunk.bytes().rewind();
        } else {
            close();
        }
    }

    /** Null at the end. */
    private @Nullable ByteBuffer unread() {
        if (reader == null) {
            reader = opener.get();
        }
        if (reader.remaining() > 0 && (chunk == null || !chunk.bytes().hasRemaining())) {
            brake.check();
            closeChunk();
            chunk = reader.next();
        }
        return chunk != null && chunk.bytes().hasRemaining() ? chunk.bytes() : null;
    }

    private void closeChunk() {
        if (chunk != null) {
            chunk.close();
            chunk = null;
        }
    }

    @Override
    public void close() {
        closeChunk();
        if (reader != null) {
            reader.close();
            reader = null;
        }
    }
}
