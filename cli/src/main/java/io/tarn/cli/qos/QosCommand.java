package io.tarn.cli.qos;

import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.S3Path;
import io.tarn.cli.client.Table;
import io.tarn.cli.client.Units;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** Ceilings and floors. */
@Command(
        name = "qos",
        description = "Give a bucket, a user or a role a ceiling or a floor.",
        subcommands = {QosCommand.Define.class, QosCommand.ListAll.class, QosCommand.Remove.class})
public final class QosCommand {
    static final class Subject {
        @Option(names = "--bucket", required = true, paramLabel = "BUCKET", description = "With its snapshots.")
        private @Nullable String bucket;

        @Option(names = "--user", required = true, paramLabel = "NAME", description = "A user, root or anonymous.")
        private @Nullable String user;

        @Option(names = "--role", required = true, paramLabel = "NAME", description = "All its sessions together.")
        private @Nullable String role;

        Json toJson() {
            return new Json()
                    .put("bucket", bucket == null ? null : S3Path.bucket(bucket))
                    .put("user", user)
                    .put("role", role);
        }
    }

    static final class Bandwidth implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            try {
                return Units.parseBytes(text.replaceFirst("/s$", ""));
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException("'" + text + "': " + e.getMessage());
            }
        }
    }

    @Command(
            name = "set",
            description = "Set a policy, in place of any that it had. Rates are a second, over all gateways.",
            sortOptions = false,
            footer = {
                "tarn qos set --bucket scratch --max-bandwidth 50MiB --max-iops 1000",
                "# a floor that grows with the dataset",
                "tarn qos set --bucket train --min-bandwidth 200MiB --min-bandwidth-per-tib 100MiB",
                "tarn qos set --user etl --max-iops 500"
            })
    static final class Define extends AdminCommand {
        @ArgGroup(multiplicity = "1")
        private Subject subject = new Subject();

        @Option(
                names = "--max-bandwidth",
                paramLabel = "SIZE",
                converter = Bandwidth.class,
                description = "A ceiling on bytes read and written. Requests wait; they do not fail.")
        private @Nullable Long maxBandwidth;

        @Option(names = "--max-iops", paramLabel = "N", description = "A ceiling on requests.")
        private @Nullable Long maxIops;

        @Option(
                names = "--min-bandwidth",
                paramLabel = "SIZE",
                converter = Bandwidth.class,
                description = "A floor: others are held back while it waits and has less.")
        private @Nullable Long minBandwidth;

        @Option(names = "--min-iops", paramLabel = "N", description = "A floor on requests.")
        private @Nullable Long minIops;

        @Option(
                names = "--max-bandwidth-per-tib",
                paramLabel = "SIZE",
                converter = Bandwidth.class,
                description = "For each TiB in the bucket. With the fixed form too, the larger holds.")
        private @Nullable Long maxBandwidthPerTib;

        @Option(names = "--max-iops-per-tib", paramLabel = "N", description = "Likewise.")
        private @Nullable Long maxIopsPerTib;

        @Option(
                names = "--min-bandwidth-per-tib",
                paramLabel = "SIZE",
                converter = Bandwidth.class,
                description = "Likewise.")
        private @Nullable Long minBandwidthPerTib;

        @Option(names = "--min-iops-per-tib", paramLabel = "N", description = "Likewise.")
        private @Nullable Long minIopsPerTib;

        @Override
        protected void run(Output out) throws IOException {
            Json request = subject.toJson()
                    .put("maxBandwidth", maxBandwidth)
                    .put("maxIops", maxIops)
                    .put("minBandwidth", minBandwidth)
                    .put("minIops", minIops)
                    .put("maxBandwidthPerTib", maxBandwidthPerTib)
                    .put("maxIopsPerTib", maxIopsPerTib)
                    .put("minBandwidthPerTib", minBandwidthPerTib)
                    .put("minIopsPerTib", minIopsPerTib);
            Json policy = server().call("set-qos", request);
            out.show(
                    policy,
                    "Set the policy of %s. Floor: %s. Ceiling: %s."
                            .formatted(subject(policy), bound(policy, "min"), bound(policy, "max")));
        }
    }

    @Command(name = "list", description = "List the policies, and what they come to now.", footer = "tarn qos list")
    static final class ListAll extends AdminCommand {
        @Override
        protected void run(Output out) throws IOException {
            Table table = new Table("No policies: tenants share equally.", "FOR", "FLOOR", "CEILING");
            showTable(
                    out,
                    "list-qos",
                    new Json(),
                    table,
                    policy -> List.of(subject(policy), bound(policy, "min"), bound(policy, "max")));
        }
    }

    @Command(name = "remove", description = "Remove a policy.", footer = "tarn qos remove --bucket scratch")
    static final class Remove extends AdminCommand {
        @ArgGroup(multiplicity = "1")
        private Subject subject = new Subject();

        @Override
        protected void run(Output out) throws IOException {
            Json removed = server().call("remove-qos", subject.toJson());
            out.show(removed, "Removed the policy of " + subject(removed) + ".");
        }
    }

    private static String subject(Json policy) {
        return policy.text("kind") + " " + policy.text("name");
    }

    /** Its floors or its ceilings. */
    private static String bound(Json policy, String side) {
        List<String> rates = Stream.of(
                        rate(policy, side + "Bandwidth", bytes -> Units.bytes(bytes) + "/s"),
                        rate(policy, side + "Iops", count -> Units.count(count) + " IOPS"))
                .filter(rate -> !rate.isEmpty())
                .toList();
        return rates.isEmpty() ? "none" : String.join(", ", rates);
    }

    private static String rate(Json policy, String name, LongFunction<String> format) {
        Json effective = policy.object("effective");
        String now = format.apply(effective.has(name) ? effective.number(name) : 0);
        if (policy.has(name + "PerTib")) {
            return now + " (" + format.apply(policy.number(name + "PerTib")) + " per TiB)";
        }
        return effective.has(name) ? now : "";
    }
}
