package io.tarn.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReadOnlyFileTest {
    @TempDir
    Path dir;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void readsUpToTheEndThoughInterrupted(boolean virtual) throws Exception {
        try (ReadOnlyFile file = new ReadOnlyFile(Files.write(dir.resolve("f"), new byte[] {0, 1, 2, 3, 4}))) {
            FutureTask<ByteBuffer> task = new FutureTask<>(() -> {
                Thread.currentThread().interrupt();
                ByteBuffer into = ByteBuffer.allocateDirect(9);
                file.read(1, into.limit(2));
                file.read(3, into.limit(9));
                return into.flip();
            });
            (virtual ? Thread.ofVirtual() : Thread.ofPlatform()).start(task);
            assertThat(task.get()).isEqualTo(ByteBuffer.wrap(new byte[] {1, 2, 3, 4}));
        }
    }

    @Test
    void failuresAreIoExceptions() throws IOException {
        assertThatThrownBy(() -> new ReadOnlyFile(dir.resolve("absent"))).isInstanceOf(NoSuchFileException.class);
        ReadOnlyFile folder = new ReadOnlyFile(dir);
        assertThatThrownBy(() -> folder.read(0, ByteBuffer.allocateDirect(1))).isInstanceOf(IOException.class);
        folder.close();
        assertThatThrownBy(() -> folder.read(0, ByteBuffer.allocateDirect(1)))
                .isInstanceOf(ClosedChannelException.class);
    }
}
