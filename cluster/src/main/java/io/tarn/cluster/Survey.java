package io.tarn.cluster;

import com.google.protobuf.BoolValue;
import io.tarn.cluster.proto.Standing;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * What the other processes said when asked at one time.
 *
 * @param answers by the address that was asked
 * @param silent why each of the others gave no answer
 */
record Survey(Map<String, Standing> answers, Map<String, String> silent) {
    private static final Duration TIMEOUT = Duration.ofMillis(700);

    /** Asks the peers and the known members. Stops waiting for the rest once an answer is {@code enough}. */
    static Survey take(Host host, Standing own, Predicate<Standing> enough) {
        Set<String> addresses = new TreeSet<>(host.directory().peers());
        addresses.addAll(own.getAddressesList());
        Survey survey = new Survey(new TreeMap<>(), new TreeMap<>());
        if (!survey.ask(host, addresses, enough) && survey.leaders().isEmpty()) {
            // The peers may all have been replaced as members, and know by whom.
            Set<String> further = new TreeSet<>();
            survey.answers.values().forEach(answer -> further.addAll(answer.getAddressesList()));
            further.removeAll(addresses);
            survey.ask(host, further, enough);
        }
        return survey;
    }

    private boolean ask(Host host, Set<String> addresses, Predicate<Standing> enough) {
        BlockingQueue<BooleanSupplier> arrivals = new LinkedBlockingQueue<>();
        for (String address : addresses) {
            var _ = host.network()
                    .send(
                            address,
                            host.standingCall(),
                            BoolValue.of(host.directory().knowsOfGroup()),
                            TIMEOUT)
                    .whenComplete((answer, failure) -> arrivals.add(() -> {
                        if (failure != null) {
                            silent.put(
                                    address,
                                    String.valueOf(Futures.cause(failure).getMessage()));
                            return false;
                        }
                        answers.put(address, answer);
                        return enough.test(answer);
                    }));
        }
        try {
            for (int i = 0; i < addresses.size(); i++) {
                if (arrivals.take().getAsBoolean()) {
                    return true;
                }
            }
            return false;
        } catch (InterruptedException _) {
            throw Waits.interrupted();
        }
    }

    List<Standing> leaders() {
        return answers.values().stream().filter(Standing::getLeads).toList();
    }

    /** Why each silent process was, as sentences that follow others. */
    String silence() {
        return silent.values().stream().map(cause -> " " + cause).collect(Collectors.joining());
    }
}
