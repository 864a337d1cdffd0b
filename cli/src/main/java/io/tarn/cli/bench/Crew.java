package io.tarn.cli.bench;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks, each on a platform thread with a connection of its own. The first failure, or an interrupt, stops them
 * all. A request in flight is always left to finish, so that no write lands after the clean-up.
 */
final class Crew {
    static final Duration UNTIL_DONE = Duration.ofDays(365);

    interface Task {
        /** One short piece of the work. Returns false if there is none left. */
        boolean step(Connection connection) throws IOException, InterruptedException;
    }

    interface Call<T> {
        T on(Connection connection) throws IOException;
    }

    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
    private final CountDownLatch running;
    private final long endNanos;

    private Crew(int size, Duration limit) {
        running = new CountDownLatch(size);
        endNanos = System.nanoTime() + limit.toNanos();
    }

    static void run(Endpoint endpoint, List<Task> tasks, Duration limit) throws IOException {
        Crew crew = new Crew(tasks.size(), limit);
        List<Connection> connections = new ArrayList<>();
        for (Task task : tasks) {
            Connection connection = new Connection(endpoint);
            connections.add(connection);
            Thread.ofPlatform().daemon().name("bench").start(() -> crew.work(task, connection));
        }
        crew.await(connections);
    }

    /** A single call, under the same timeout. */
    static <T> T once(Endpoint endpoint, Call<T> call) throws IOException {
        List<T> result = new ArrayList<>();
        Task task = connection -> {
            result.add(call.on(connection));
            return false;
        };
        run(endpoint, List.of(task), UNTIL_DONE);
        return result.getFirst();
    }

    private void work(Task task, Connection connection) {
        try (connection) {
            boolean more = true;
            while (more && failure.get() == null && System.nanoTime() - endNanos < 0) {
                more = task.step(connection);
            }
        } catch (Throwable e) {
            failure.compareAndSet(null, e);
        } finally {
            running.countDown();
        }
    }

    private void await(List<Connection> connections) throws IOException {
        while (running.getCount() > 0) {
            try {
                if (!running.await(200, TimeUnit.MILLISECONDS)) {
                    for (Connection connection : connections) {
                        connection.closeIfStalled();
                    }
                }
            } catch (InterruptedException _) {
                failure.compareAndSet(null, new InterruptedIOException("interrupted"));
            }
        }
        switch (failure.get()) {
            case null -> {}
            case IOException e -> throw e;
            case Throwable e -> throw new IOException(e.toString(), e);
        }
    }
}
