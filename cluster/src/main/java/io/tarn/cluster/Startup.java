package io.tarn.cluster;

import io.tarn.cluster.StoreException.Reason;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The hosts of a cluster start in any order, and a manager may lose its leader while they do. */
public final class Startup {
    /** Safe to repeat. */
    public interface Step<T, E extends Exception> {
        T run() throws E;
    }

    private static final Logger log = LoggerFactory.getLogger(Startup.class);
    private static final Duration RETRY_AFTER = Duration.ofSeconds(1);

    private Startup() {}

    /** Repeats the step for as long as it is {@code UNAVAILABLE}, unless there are no peers to wait for. */
    public static <T, E extends Exception> T untilAvailable(List<String> peers, Step<T, E> step) throws E {
        while (true) {
            try {
                return step.run();
            } catch (StoreException e) {
                if (e.reason() != Reason.UNAVAILABLE || peers.isEmpty()) {
                    throw e;
                }
                log.info("Waiting to start: {}", e.getMessage());
                Waits.sleep(RETRY_AFTER);
            }
        }
    }
}
