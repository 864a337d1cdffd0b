package io.tarn.objects.crypto;

import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Gets AES-GCM compiled. Only the optimising compiler uses the CPU's AES and carry-less multiply, and it starts after
 * thousands of calls. With whole frames those take many seconds, at a hundredth of the speed. With short ones they take
 * a moment, which is spent when encryption is first used, so that a store without any never pays.
 */
final class WarmUp {
    private static final int ROUNDS = 20_000;
    // Just long enough for the JDK to take the path that it takes for a frame.
    private static final int MESSAGE_BYTES = 512;
    private static final AtomicBoolean STARTED = new AtomicBoolean();

    private WarmUp() {}

    static void start() {
        if (!STARTED.get() && STARTED.compareAndSet(false, true)) {
            Thread.ofPlatform().daemon().name("aes-warm-up").start(WarmUp::run);
        }
    }

    private static void run() {
        Secret secret = Secret.random();
        Engine engine = new Engine();
        for (int round = 0; round < ROUNDS; round++) {
            int length = MESSAGE_BYTES + round % Engine.TAG_BYTES;
            engine.seal(secret.key, round, engine.plain, length, engine.sealed, 0);
            engine.open(secret.key, round, engine.sealed, 0, length + Engine.TAG_BYTES, engine.plain);
        }
    }
}
