package io.tarn.cli.bench;

import io.tarn.cli.bench.Tally.Outcome;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** A closed loop: each connection sends its next request when it has read the last reply. */
record Load(Endpoint endpoint, int connections) {
    interface Work {
        Outcome request(Connection connection) throws IOException;
    }

    record Result(Tally tally, long nanos) {}

    /** Counts the requests that end in the time after the warm-up, or until the work is over. */
    Result measure(Duration warmUp, Duration time, Work work) throws IOException {
        List<Tally> tallies = Stream.generate(Tally::new).limit(connections).toList();
        long start = System.nanoTime() + warmUp.toNanos();
        List<Crew.Task> tasks = tallies.stream()
                .<Crew.Task>map(tally -> connection -> {
                    long sent = System.nanoTime();
                    Outcome outcome = work.request(connection);
                    long ended = System.nanoTime();
                    if (outcome.objects() > 0 && ended - start >= 0 && ended - start <= time.toNanos()) {
                        tally.add(outcome, ended - sent);
                    }
                    return outcome.objects() > 0;
                })
                .toList();
        Crew.run(endpoint, tasks, warmUp.plus(time));
        long nanos = Math.min(System.nanoTime() - start, time.toNanos());
        Tally total = new Tally();
        tallies.forEach(total::addAll);
        return new Result(total, nanos);
    }

    Result toTheEnd(Work work) throws IOException {
        return measure(Duration.ZERO, Crew.UNTIL_DONE, work);
    }

    void warmUp(Duration time, Work work) throws IOException {
        measure(time, Duration.ZERO, work);
    }
}
