package io.tarn.objects.qos;

import static io.tarn.objects.Refusals.invalid;

import io.tarn.cluster.StoreException;
import io.tarn.objects.proto.QosPolicy;
import io.tarn.objects.proto.QosPolicy.Rates;
import java.util.List;

/** The arithmetic of a policy: what it comes to for a bucket of some size, and whether it can be met. */
final class Limits {
    private static final double TIB = 1L << 40;
    private static final long MOST = 1L << 50;

    // A ceiling that is only given per TiB must let an empty bucket be filled.
    private static final long LEAST_IOPS = 10;
    private static final long LEAST_BANDWIDTH = 1 << 20;

    /** One measure's floor and ceiling, each fixed and per TiB. Where both are given, the larger holds. */
    private record Range(String unit, long min, long minPerTib, long max, long maxPerTib, long least) {
        long ceiling(long storedBytes) {
            return maxPerTib == 0 ? max : Math.max(max == 0 ? least : max, scaled(maxPerTib, storedBytes));
        }

        long askedFloor(long storedBytes) {
            return Math.max(min, scaled(minPerTib, storedBytes));
        }

        long floor(long storedBytes) {
            long ceiling = ceiling(storedBytes);
            return ceiling == 0 ? askedFloor(storedBytes) : Math.min(askedFloor(storedBytes), ceiling);
        }

        void check(long storedBytes) {
            for (long rate : List.of(min, minPerTib, max, maxPerTib)) {
                if (rate < 0 || rate > MOST) {
                    throw invalid("A limit is from 1 to " + MOST + " " + unit + ", not " + rate + ".");
                }
            }
            if (maxPerTib > 0 && minPerTib > maxPerTib) {
                throw crossed(minPerTib, maxPerTib, unit + " per TiB");
            }
            if (askedFloor(storedBytes) > floor(storedBytes)) {
                throw crossed(askedFloor(storedBytes), ceiling(storedBytes), unit);
            }
        }
    }

    private Limits() {}

    static Rates effective(QosPolicy policy, long storedBytes) {
        return Rates.newBuilder()
                .setMaxIops(iops(policy).ceiling(storedBytes))
                .setMinIops(iops(policy).floor(storedBytes))
                .setMaxBandwidth(bandwidth(policy).ceiling(storedBytes))
                .setMinBandwidth(bandwidth(policy).floor(storedBytes))
                .build();
    }

    static boolean grows(QosPolicy policy) {
        return !policy.getPerTib().equals(Rates.getDefaultInstance());
    }

    static void check(QosPolicy policy, long storedBytes) {
        if (grows(policy) && policy.getKind() != QosPolicy.Kind.BUCKET) {
            throw invalid("Only a bucket's limits can be per TiB: a user or a role stores nothing of its own.");
        }
        if (!grows(policy) && policy.getFixed().equals(Rates.getDefaultInstance())) {
            throw invalid("A policy needs a ceiling or a floor. To have neither, remove it.");
        }
        iops(policy).check(storedBytes);
        bandwidth(policy).check(storedBytes);
    }

    private static Range iops(QosPolicy policy) {
        Rates fixed = policy.getFixed();
        Rates perTib = policy.getPerTib();
        return new Range(
                "IOPS", fixed.getMinIops(), perTib.getMinIops(), fixed.getMaxIops(), perTib.getMaxIops(), LEAST_IOPS);
    }

    private static Range bandwidth(QosPolicy policy) {
        Rates fixed = policy.getFixed();
        Rates perTib = policy.getPerTib();
        return new Range(
                "bytes a second",
                fixed.getMinBandwidth(),
                perTib.getMinBandwidth(),
                fixed.getMaxBandwidth(),
                perTib.getMaxBandwidth(),
                LEAST_BANDWIDTH);
    }

    private static long scaled(long perTib, long storedBytes) {
        return Math.min(MOST, Math.round(perTib * (storedBytes / TIB)));
    }

    private static StoreException crossed(long floor, long ceiling, String unit) {
        return invalid("The floor of " + floor + " " + unit + " is above the ceiling of " + ceiling + ".");
    }
}
