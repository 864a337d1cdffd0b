package io.tarn.objects.mirror;

import io.tarn.cluster.StoreException;
import io.tarn.objects.mirror.Transfer.Outcome;
import io.tarn.objects.mirror.Transfer.Task;
import io.tarn.objects.remote.Remotes;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import software.amazon.awssdk.core.exception.SdkServiceException;

/** Runs a transfer's tasks side by side, and reports them in key order, so that one key marks how far it has got. */
record Crew(Transfer transfer, Brake brake) {
    private static final int THREADS = 16;
    /** How far the others may get ahead of a large object. */
    private static final int MOST_STARTED = 1024;
    /** Keeps a report's log entry small, even if every key in it failed. */
    private static final int MOST_FAILURES_A_REPORT = 500;

    private static final long REPORT_NANOS = Duration.ofSeconds(1).toNanos();

    private record Started(String key, Future<Outcome> outcome) {}

    static ExecutorService threads(int count) {
        return Executors.newFixedThreadPool(count, Thread.ofVirtual().factory());
    }

    /** Reports about once a second, also when nothing has finished, and at the end. The listener may throw. */
    void run(Iterator<Task> tasks, Consumer<SequencedMap<String, Outcome>> listener) {
        Deque<Started> started = new ArrayDeque<>();
        try (ExecutorService threads = threads(THREADS)) {
            try {
                while (tasks.hasNext() || !started.isEmpty()) {
                    SequencedMap<String, Outcome> done = new LinkedHashMap<>();
                    try {
                        workASecond(tasks, threads, started, done);
                    } catch (RuntimeException e) {
                        var _ = brake.pull(e);
                    }
                    listener.accept(done);
                    brake.check();
                }
            } catch (RuntimeException e) {
                // Before the threads are waited for.
                throw brake.pull(e);
            }
        }
    }

    private void workASecond(
            Iterator<Task> tasks, ExecutorService threads, Deque<Started> started, SequencedMap<String, Outcome> done) {
        long end = System.nanoTime() + REPORT_NANOS;
        for (int failures = 0; failures < MOST_FAILURES_A_REPORT && System.nanoTime() - end < 0; ) {
            while (started.size() < MOST_STARTED && tasks.hasNext()) {
                Task task = tasks.next();
                started.add(new Started(task.key(), threads.submit(() -> attempt(task))));
            }
            if (started.isEmpty()) {
                return;
            }
            try {
                Outcome outcome = started.getFirst().outcome().get(end - System.nanoTime(), TimeUnit.NANOSECONDS);
                done.put(started.removeFirst().key(), outcome);
                failures += outcome.failure() == null ? 0 : 1;
            } catch (TimeoutException _) {
                return;
            } catch (ExecutionException e) {
                throw new IllegalStateException(e.getCause());
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
                throw new Brake.Stopped();
            }
        }
    }

    /** A key is to blame only if it fails twice while the transfer as a whole works. Anything else stops the pass. */
    private Outcome attempt(Task task) {
        try {
            for (boolean again = false; ; again = true) {
                brake.check();
                try {
                    return task.work().get();
                } catch (RuntimeException e) {
                    brake.check();
                    if (concernsEveryKey(e)) {
                        throw e;
                    }
                    transfer.requireWorking();
                    if (again) {
                        return Outcome.ofFailure(Remotes.reason(e));
                    }
                }
            }
        } catch (RuntimeException e) {
            throw brake.pull(e);
        }
    }

    private static boolean concernsEveryKey(Throwable failure) {
        return switch (failure) {
            case StoreException local ->
                switch (local.reason()) {
                    case BUSY, UNAVAILABLE, STORAGE_FULL, QUOTA_EXCEEDED, NO_SUCH_BUCKET -> true;
                    default -> false;
                };
            case SdkServiceException answer ->
                answer.isThrottlingException() || answer.statusCode() == 503 || answer.statusCode() == 507;
            default -> failure.getCause() != null && concernsEveryKey(failure.getCause());
        };
    }
}
