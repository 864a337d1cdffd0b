package io.tarn.objects.digest;

import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/** Whole little-endian blocks to be hashed into a stream's state. Its owner touches neither until it is done. */
final class Md5Job {
    final int[] state;
    final ByteBuffer data;
    final CompletableFuture<Boolean> done = new CompletableFuture<>();

    Md5Job(int[] state, ByteBuffer data) {
        this.state = state;
        this.data = data;
    }
}
