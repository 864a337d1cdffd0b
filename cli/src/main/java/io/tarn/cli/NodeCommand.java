package io.tarn.cli;

import io.tarn.cluster.net.Network;
import io.tarn.objects.Site;
import io.tarn.objects.Site.Part;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.Security;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** Runs some of the roles, as one process of a cluster. */
@Command(
        name = "node",
        description = "Run one host of a cluster.",
        footer = {
            "# On host a; likewise on b and c",
            "tarn node --data /d1 --cluster-listen a:9100 --peers a:9100,b:9100,c:9100",
            "",
            "TARN_CLUSTER_SECRET must be the same on every node: make it with 'openssl rand -hex 32'.",
            "Each flag is also a variable (TARN_PEERS) and a key in the config file (peers = HOST:PORT,...)."
        })
final class NodeCommand extends ServingCommand {
    private static final String SECRET_VARIABLE = "TARN_CLUSTER_SECRET";

    enum Role {
        METADATA(Part.NAMESPACE, Part.CONTAINERS),
        NAMESPACE(Part.NAMESPACE),
        CONTAINERS(Part.CONTAINERS),
        STORAGE(Part.STORAGE),
        GATEWAY,
        CACHE;

        @SuppressWarnings("ImmutableEnumChecker")
        private final List<Part> parts;

        Role(Part... parts) {
            this.parts = List.of(parts);
        }
    }

    enum DeviceClass {
        NVME,
        CAPACITY
    }

    @Option(
            names = "--cluster-listen",
            required = true,
            paramLabel = "HOST:PORT",
            description = "Where the other nodes reach this one.")
    private @Nullable InetSocketAddress clusterListen;

    @Option(
            names = "--cluster-bind",
            paramLabel = "HOST:PORT",
            description = "Where to listen for them, such as 0.0.0.0:9100 in a container. Default: --cluster-listen")
    private @Nullable InetSocketAddress clusterBind;

    @Option(
            names = "--peers",
            required = true,
            split = ",",
            paramLabel = "HOST:PORT",
            description = "The first metadata members, as in their --cluster-listen: three or five.")
    private List<InetSocketAddress> peers = List.of();

    @Option(
            names = "--roles",
            split = ",",
            paramLabel = "ROLE",
            description =
                    "Of metadata (or namespace, containers), storage, gateway and cache. Default: storage and gateway, and metadata on the --peers")
    private List<Role> roles = List.of();

    @Option(names = "--rack", paramLabel = "NAME", description = "Hosts that can fail together share a rack.")
    private String rack = "";

    @Option(names = "--class", paramLabel = "CLASS", description = "The kind of disks: nvme or capacity (default).")
    private DeviceClass deviceClass = DeviceClass.CAPACITY;

    @Option(
            names = "--cache-group",
            paramLabel = "NAME",
            description = "Cache nodes of one group share their disks. Default: all are one group")
    private String cacheGroup = "";

    NodeCommand(Map<String, String> environment) {
        super(environment);
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        String secret = environment.getOrDefault(SECRET_VARIABLE, "").strip();
        if (secret.isEmpty()) {
            throw new IllegalArgumentException("set " + SECRET_VARIABLE + ", to the same value on every node");
        }
        // Containers come and go under one name. Java would keep an answer for 30 seconds, and a failure for 10.
        Security.setProperty("networkaddress.cache.ttl", "2");
        Security.setProperty("networkaddress.cache.negative.ttl", "1");
        String self = NodeNames.of(Objects.requireNonNull(clusterListen));
        List<String> first = NodeNames.of(peers);
        Set<Role> chosen = roles.isEmpty() ? EnumSet.of(Role.STORAGE, Role.GATEWAY) : EnumSet.copyOf(roles);
        if (roles.isEmpty() && first.contains(self)) {
            chosen.add(Role.METADATA);
        }
        Set<Part> parts = EnumSet.noneOf(Part.class);
        chosen.forEach(role -> parts.addAll(role.parts));
        try (Network network = Network.listen(self, NodeNames.toBind(clusterBind, self), secret)) {
            network.checkSecret(first);
            String disks = deviceClass.name().toLowerCase(Locale.ROOT);
            Site site = new Site(dataFolders(), parts, network, first, rack, disks, cacheGroup);
            serve(site, secret, chosen.contains(Role.GATEWAY), chosen.contains(Role.CACHE));
        }
        return ExitCode.OK;
    }
}
