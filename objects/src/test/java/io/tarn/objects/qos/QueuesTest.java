package io.tarn.objects.qos;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.objects.qos.Ceiling.Charge;
import io.tarn.objects.qos.Ceiling.Purpose;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class QueuesTest {
    private static final long MILLI = 1_000_000;

    @Test
    void aTurnThatIsStuckDoesNotBlockItsLane() {
        Lane lane = new Lane(new Tenant("b", "u"), 0);
        lane.setWindow(1, 0);
        Lane.Turn stuck = lane.enter(() -> {}, 0, 0);
        Lane.Turn second = lane.enter(() -> {}, 0, 0);
        Lane.Turn third = lane.enter(() -> {}, 0, 0);
        lane.advance(150 * MILLI);
        assertThat(second.isGranted()).isFalse();
        lane.advance(200 * MILLI);
        assertThat(second.isGranted()).isTrue();
        stuck.end(210 * MILLI);
        assertThat(third.isGranted()).as("its slot is not given back twice").isFalse();
    }

    @Test
    void aWindowUnderOneIsAShareOfTheTime() {
        Lane lane = new Lane(new Tenant("b", "u"), 0);
        lane.setWindow(0.25, 0);
        lane.enter(() -> {}, 0, 0).end(10 * MILLI);
        Lane.Turn next = lane.enter(() -> {}, 0, 39 * MILLI);
        assertThat(next.isGranted()).isFalse();
        lane.advance(40 * MILLI);
        assertThat(next.isGranted()).isTrue();
    }

    @Test
    void uploadsThatHaveStartedGoBeforeACrowdOfNewOnes() {
        Ceiling ceiling = new Ceiling(0);
        ceiling.setRate(1000, 0);
        List<Charge> crowd = Stream.generate(() -> charge(ceiling, Purpose.START_UPLOAD))
                .limit(400)
                .toList();
        ceiling.advance(0);
        Charge started = charge(ceiling, Purpose.CONTINUE_UPLOAD);
        for (long now = 0; !started.isGranted(); now += MILLI) {
            ceiling.advance(now);
        }
        assertThat(crowd).filteredOn(Charge::isGranted).hasSize(17);
        crowd.forEach(ceiling::cancel);
        assertThat(ceiling.waiting()).isZero();
    }

    private static Charge charge(Ceiling ceiling, Purpose purpose) {
        Charge charge = new Charge(10, purpose, () -> {});
        ceiling.charge(charge, 0);
        return charge;
    }
}
