package io.tarn.objects.qos;

import io.tarn.cluster.net.Call;
import io.tarn.objects.proto.QosOthers;
import io.tarn.objects.proto.QosReport;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** Each process's latest report. The namespace's leader keeps it in memory; a new one has it again in one round. */
final class Board {
    static final Call<QosReport, QosOthers> EXCHANGE =
            new Call<>("qos.exchange", QosReport.parser(), QosOthers.parser());
    static final Duration INTERVAL = Duration.ofMillis(125);

    /** After this long a report, or the answer to one, says nothing of the present. */
    static final long SILENCE_NANOS = 1_500_000_000;

    private record Posted(QosReport report, long atNanos) {}

    private final Map<String, Posted> posted = new HashMap<>();

    /** Notes a report, and sums up the others as far as they bear on it. */
    synchronized QosOthers exchange(QosReport report, long now) {
        posted.remove(report.getProcess());
        posted.values().removeIf(each -> now - each.atNanos() > SILENCE_NANOS);
        QosOthers.Builder others = QosOthers.newBuilder().setWindow(Lane.OPEN);
        for (Posted each : posted.values()) {
            others.setGateways(others.getGateways() + (each.report().getGateway() ? 1 : 0));
            others.setWindow(Math.min(others.getWindow(), each.report().getWindow()));
        }
        report.getUsesMap().keySet().forEach(limit -> others.putUses(limit, sum(limit)));
        posted.put(report.getProcess(), new Posted(report, now));
        return others.build();
    }

    private QosOthers.Use sum(String limit) {
        QosOthers.Use.Builder sum = QosOthers.Use.newBuilder();
        for (Posted each : posted.values()) {
            QosReport.Use use = each.report().getUsesMap().get(limit);
            if (use != null) {
                sum.setActive(sum.getActive() + 1);
                if (use.getHungry()) {
                    sum.setHungry(sum.getHungry() + 1);
                } else {
                    sum.setRate(sum.getRate() + use.getRate());
                }
            }
        }
        return sum.build();
    }
}
