package io.tarn.objects.qos;

import io.tarn.objects.proto.QosOthers;
import io.tarn.objects.proto.QosPolicy.Rates;
import io.tarn.objects.proto.QosReport;

/** One policy at work in this gateway. But for its ceilings, it is guarded by the scheduler's lock. */
final class Account {
    /** The controller swings about its aim, and must stay above the floor. */
    private static final double MARGIN = 0.05;

    /** A shortfall is made up for within about a second, if it is no more than so many seconds of the floor. */
    private static final double MOST_DEBT_SECONDS = 0.3;

    final Subject subject;
    final Ceiling iops;
    final Ceiling bandwidth;
    Rates rates = Rates.getDefaultInstance();
    Load load = Load.NONE;

    private final String key;
    private double debtSeconds;
    private double shareOfFloor;

    Account(Subject subject, long now) {
        this.subject = subject;
        key = (subject.isBucket() ? "b/" : "i/") + subject.name();
        iops = new Ceiling(now);
        bandwidth = new Ceiling(now);
    }

    boolean hasFloor() {
        return rates.getMinIops() > 0 || rates.getMinBandwidth() > 0;
    }

    /** Its rate in all gateways, over what it should be. Under one, it is short. */
    double met() {
        return shareOfFloor / (1 + MARGIN + debtSeconds);
    }

    /** Compares its load over the last seconds with its floors. */
    void settle(QosOthers others, double seconds) {
        shareOfFloor = Math.min(
                over(load.iops() + use(others, "/min-iops").getRate(), rates.getMinIops()),
                over(load.bandwidth() + use(others, "/min-bandwidth").getRate(), rates.getMinBandwidth()));
        double owed = load.isBacklogged() ? 1 - shareOfFloor : -1;
        debtSeconds = Math.clamp(debtSeconds + Math.max(owed, -1) * seconds, 0, MOST_DEBT_SECONDS);
    }

    private static double over(double rate, long floor) {
        return floor == 0 ? Double.POSITIVE_INFINITY : rate / floor;
    }

    /** Takes this gateway's part of each ceiling. */
    void divide(QosOthers others, long now) {
        iops.setRate(part(rates.getMaxIops(), others, "/max-iops"), now);
        bandwidth.setRate(part(rates.getMaxBandwidth(), others, "/max-bandwidth"), now);
    }

    /** The hungry gateways divide what the others leave. With no word of them, any gateway may be using its part. */
    private double part(long ceiling, QosOthers others, String limit) {
        if (ceiling == 0) {
            return Double.POSITIVE_INFINITY;
        }
        if (!others.containsUses(key + limit)) {
            return ceiling / (others.getGateways() + 1.0);
        }
        QosOthers.Use use = use(others, limit);
        return Math.max(ceiling / (use.getActive() + 1.0), (ceiling - use.getRate()) / (use.getHungry() + 1));
    }

    private QosOthers.Use use(QosOthers others, String limit) {
        return others.getUsesOrDefault(key + limit, QosOthers.Use.getDefaultInstance());
    }

    void report(QosReport.Builder report, long now) {
        report(report, "/max-iops", iops.report(now));
        report(report, "/max-bandwidth", bandwidth.report(now));
        if (hasFloor()) {
            report(report, "/min-iops", rate(load.iops()));
            report(report, "/min-bandwidth", rate(load.bandwidth()));
        }
    }

    private void report(QosReport.Builder report, String limit, QosReport.Use use) {
        if (use.getRate() > 0 || use.getHungry()) {
            report.putUses(key + limit, use);
        }
    }

    private static QosReport.Use rate(double perSecond) {
        return QosReport.Use.newBuilder().setRate(perSecond).build();
    }
}
