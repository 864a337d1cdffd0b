package io.tarn.gateway.admin;

import io.tarn.gateway.auth.Caller;
import io.tarn.objects.ObjectStore;
import io.tarn.placement.TierAdmin;
import io.tarn.placement.stored.ColdTarget;
import io.tarn.placement.stored.Tier;
import io.tarn.placement.stored.TierPolicy;
import java.util.List;
import java.util.Locale;
import java.util.function.LongConsumer;
import java.util.stream.Stream;

/** The tiers: their policy, the cold target, and where bytes are. Every call answers with the status. */
record TierCalls(ObjectStore store) {
    private static final String AGE = "fastAgeSeconds";
    private static final String IDLE = "fastIdleSeconds";
    private static final String COLD = "coldIdleSeconds";
    private static final String FILL = "fastFillPercent";
    private static final String HOT = "hotReads";
    private static final long NEVER = -1;

    List<Route> routes() {
        return List.of(
                Route.single("tier-status", "tarn:GetTiers", (_, _) -> status()),
                Route.single("set-tier-policy", "tarn:SetTiers", this::setPolicy, AGE, IDLE, COLD, FILL, HOT),
                Route.single("open-cold-tier", "tarn:SetTiers", this::openCold, "remote", "bucket", "prefix"),
                Route.single("close-cold-tier", "tarn:SetTiers", this::closeCold));
    }

    private Json setPolicy(Json request, Caller caller) {
        store.tiers().setPolicy(Stream.of(AGE, IDLE, FILL).anyMatch(request::has), policy -> {
            time(request, AGE, policy::setFastAgeSeconds, policy::clearFastAgeSeconds);
            time(request, IDLE, policy::setFastIdleSeconds, policy::clearFastIdleSeconds);
            time(request, COLD, policy::setColdIdleSeconds, policy::clearColdIdleSeconds);
            if (request.has(FILL)) {
                policy.setFastFillPercent(Math.clamp(request.number(FILL), -1, Integer.MAX_VALUE));
            }
            if (request.has(HOT)) {
                policy.setHotReads(Math.clamp(request.number(HOT), -1, Integer.MAX_VALUE));
            }
        });
        return status();
    }

    private static void time(Json request, String name, LongConsumer set, Runnable never) {
        if (request.has(name) && request.number(name) == NEVER) {
            never.run();
        } else if (request.has(name)) {
            set.accept(request.number(name));
        }
    }

    private Json openCold(Json request, Caller caller) {
        store.tiers().openCold(request.text("remote"), request.text("bucket"), request.text("prefix", ""));
        return status();
    }

    private Json closeCold(Json request, Caller caller) {
        store.tiers().closeCold();
        return status();
    }

    private Json status() {
        TierAdmin.Report report = store.tiers().report();
        TierPolicy policy = report.policy();
        Json status = new Json()
                .put("tiers", report.tiers().stream().map(TierCalls::describe).toList())
                .put("moving", report.moving())
                .put("notApart", report.notApart())
                .put(AGE, policy.hasFastAgeSeconds() ? policy.getFastAgeSeconds() : NEVER)
                .put(IDLE, policy.hasFastIdleSeconds() ? policy.getFastIdleSeconds() : NEVER)
                .put(COLD, policy.hasColdIdleSeconds() ? policy.getColdIdleSeconds() : NEVER)
                .put(FILL, policy.getFastFillPercent())
                .put(HOT, policy.getHotReads());
        if (report.tiers().stream().anyMatch(usage -> usage.tier() == Tier.COLD)) {
            ColdTarget cold = policy.getCold();
            status.put(
                    "cold",
                    new Json()
                            .put("remote", cold.getRemote())
                            .put("bucket", cold.getBucket())
                            .put("prefix", cold.getPrefix())
                            .put("closing", cold.getClosing())
                            .put("problem", report.coldProblem()));
        }
        return status;
    }

    private static Json describe(TierAdmin.Usage usage) {
        return new Json()
                .put("tier", usage.tier().name().toLowerCase(Locale.ROOT))
                .put("nodes", usage.nodes())
                .put("scheme", usage.scheme())
                .put("shards", usage.shards())
                .put("storedBytes", usage.storedBytes())
                .put("freeBytes", usage.freeBytes())
                .put("filesToDelete", usage.garbageFiles());
    }
}
