package io.tarn.cli.tier;

import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.RemotePath;
import io.tarn.cli.client.Table;
import io.tarn.cli.client.Units;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "tier",
        description = "Say when bytes move between the fast, capacity and cold tiers, and see where they are.",
        subcommands = {
            TierCommand.Status.class,
            TierCommand.SetPolicy.class,
            TierCommand.OpenCold.class,
            TierCommand.CloseCold.class
        })
public final class TierCommand {
    private static final long NEVER = -1;

    @Command(name = "status", description = "Show what each tier holds, and the policy.", footer = "tarn tier status")
    static final class Status extends AdminCommand {
        @Override
        protected void run(Output out) throws IOException {
            show(out, server().call("tier-status", new Json()));
        }
    }

    @Command(
            name = "set",
            description =
                    "Change when STANDARD objects move. What is not named stays. A TIME is such as 12h, or never.",
            footer = {"tarn tier set --fast-age 3d --fast-idle 12h --fast-fill 70", "tarn tier set --cold-idle 90d"})
    static final class SetPolicy extends AdminCommand {
        @Option(names = "--fast-age", paramLabel = "TIME", description = "Leave the fast class after this long.")
        private @Nullable String fastAge;

        @Option(names = "--fast-idle", paramLabel = "TIME", description = "Leave it when unread for this long.")
        private @Nullable String fastIdle;

        @Option(names = "--fast-fill", paramLabel = "PERCENT", description = "Drain it when it is fuller than this.")
        private @Nullable Integer fastFill;

        @Option(names = "--cold-idle", paramLabel = "TIME", description = "Go cold when unread for this long.")
        private @Nullable String coldIdle;

        @Option(
                names = "--hot-reads",
                paramLabel = "COUNT",
                description = "Come back when read this many times over in an hour. 0 for never.")
        private @Nullable Integer hotReads;

        @Override
        protected void run(Output out) throws IOException {
            Json request = new Json()
                    .put("fastAgeSeconds", seconds(fastAge))
                    .put("fastIdleSeconds", seconds(fastIdle))
                    .put("coldIdleSeconds", seconds(coldIdle))
                    .put("fastFillPercent", fastFill)
                    .put("hotReads", hotReads);
            if (request.names().isEmpty()) {
                throw new IllegalArgumentException("name something to change: see 'tarn tier set --help'");
            }
            show(out, server().call("set-tier-policy", request));
        }

        private static @Nullable Long seconds(@Nullable String time) {
            if (time == null) {
                return null;
            }
            return time.equals("never") ? NEVER : Units.parseInterval(time).toSeconds();
        }
    }

    @Command(
            name = "cold",
            description = "Keep the cold tier in a remote's bucket. Add the remote first with 'tarn remote add'.",
            footer = "tarn tier cold offsite/archive/tarn")
    static final class OpenCold extends AdminCommand {
        @Parameters(paramLabel = RemotePath.FORM, description = "The bucket must exist.")
        private String place = "";

        @Override
        protected void run(Output out) throws IOException {
            RemotePath there = RemotePath.parse(place);
            Json request = new Json()
                    .put("remote", there.remote())
                    .put("bucket", there.bucket())
                    .put("prefix", there.folder());
            show(out, server().call("open-cold-tier", request));
        }
    }

    @Command(
            name = "cold-off",
            description = "Bring everything back from the cold tier, and delete it there.",
            footer = "tarn tier cold-off")
    static final class CloseCold extends AdminCommand {
        @Override
        protected void run(Output out) throws IOException {
            show(out, server().call("close-cold-tier", new Json()));
        }
    }

    private static void show(Output out, Json status) {
        out.show(status, () -> {
            Table table = new Table("No tiers.", "TIER", "NODES", "SCHEME", "SHARDS", "STORED", "FREE");
            for (Json tier : status.objects("tiers")) {
                boolean cold = tier.text("tier").equals("cold");
                table.add(List.of(
                        tier.text("tier"),
                        cold ? "-" : Units.count(tier.number("nodes")),
                        cold ? "-" : tier.text("scheme"),
                        Units.count(tier.number("shards")),
                        Units.bytes(tier.number("storedBytes")),
                        cold ? "-" : Units.bytes(tier.number("freeBytes"))));
            }
            table.lines().forEach(out::line);
            out.line("");
            out.line("Fast:    " + describeFast(status));
            out.line("Cold:    " + (status.has("cold") ? describeCold(status, status.object("cold")) : "none"));
            long hot = status.number("hotReads");
            out.line("Hot:     " + (hot == 0 ? "never" : "after " + Units.count(hot, "read") + " in an hour"));
            out.line("Moving:  " + Units.count(status.number("moving"), "container"));
        });
    }

    private static String describeFast(Json status) {
        return status.text("notApart").isEmpty()
                ? "drains at age %s, idle time %s, or %d%% full"
                        .formatted(
                                time(status, "fastAgeSeconds"),
                                time(status, "fastIdleSeconds"),
                                status.number("fastFillPercent"))
                : "all nodes are one pool, as " + status.text("notApart");
    }

    private static String describeCold(Json status, Json cold) {
        String place = cold.text("remote") + "/" + cold.text("bucket") + "/" + cold.text("prefix");
        String use = cold.flag("closing") ? "being emptied" : "at idle time " + time(status, "coldIdleSeconds");
        return place + ", " + use + (cold.text("problem").isEmpty() ? "" : "; out of reach: " + cold.text("problem"));
    }

    private static String time(Json status, String name) {
        return status.number(name) == NEVER ? "never" : Units.interval(status.number(name));
    }
}
