package io.tarn.gateway.monitor;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Figures that are read for one scrape. Each scrape has a registry of its own, so a figure that is unknown, or whose
 * subject is gone, is absent and not stale. Labels are given as names and values in turn.
 */
final class Samples {
    private final List<Consumer<MeterRegistry>> meters = new ArrayList<>();

    static double seconds(Duration time) {
        return time.toSeconds() + time.toNanosPart() / 1e9;
    }

    void gauge(String name, String help, Number value, String... labels) {
        meters.add(registry ->
                Gauge.builder(name, () -> value).description(help).tags(labels).register(registry));
    }

    void counter(String name, String help, Number total, String... labels) {
        meters.add(registry -> Counter.builder(name)
                .description(help)
                .tags(labels)
                .register(registry)
                .increment(total.doubleValue()));
    }

    void addAll(Samples more) {
        meters.addAll(more.meters);
    }

    String text() {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        meters.forEach(meter -> meter.accept(registry));
        return registry.scrape();
    }
}
