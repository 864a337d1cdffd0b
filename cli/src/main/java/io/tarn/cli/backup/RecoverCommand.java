package io.tarn.cli.backup;

import io.tarn.cli.NodeNames;
import io.tarn.cli.Terminal;
import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Units;
import io.tarn.cluster.net.Network;
import io.tarn.gateway.admin.Json;
import io.tarn.objects.Site;
import io.tarn.objects.backup.Recovery;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "recover",
        description = {
            "Rebuild lost metadata from the newest backup on the nodes, or from a file.",
            "Stop the server first. In a cluster, restart every node, stop one of the --peers, and run this there "
                    + "with that node's flags and TARN_CLUSTER_SECRET."
        },
        footer = {
            "tarn cluster recover --data ./tarn-data --dry-run",
            "tarn cluster recover --data ./tarn-data --from metadata.backup",
            "tarn cluster recover --data /disk1/tarn --cluster-listen a:9100 --peers a:9100,b:9100,c:9100"
        })
public final class RecoverCommand implements Callable<Integer> {
    @Spec
    private @Nullable CommandSpec spec;

    @Option(
            names = "--data",
            paramLabel = "DIR",
            description = "Each of this host's data folders. Default: ./tarn-data")
    private List<Path> data = List.of();

    @Option(names = "--cluster-listen", paramLabel = "HOST:PORT", description = "This node's, in a cluster.")
    private @Nullable InetSocketAddress clusterListen;

    @Option(names = "--cluster-bind", paramLabel = "HOST:PORT", description = "As for 'tarn node'.")
    private @Nullable InetSocketAddress clusterBind;

    @Option(names = "--peers", split = ",", paramLabel = "HOST:PORT", description = "As for 'tarn node'.")
    private List<InetSocketAddress> peers = List.of();

    @Option(
            names = "--ask",
            split = ",",
            paramLabel = "HOST:PORT",
            description = "Storage hosts to ask for backups, if none of the peers has one.")
    private List<InetSocketAddress> ask = List.of();

    @Option(names = "--from", paramLabel = "FILE", description = "A file from 'tarn backup save'.")
    private @Nullable Path file;

    @Option(names = "--dry-run", description = "Say what would be recovered, and change nothing.")
    private boolean dryRun;

    @Option(
            names = "--accept-loss",
            description = "Go on although some data is unreadable, or a newer backup may be out of reach.")
    private boolean acceptLoss;

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    @Override
    public Integer call() throws IOException {
        List<Path> dirs = data.isEmpty() ? List.of(Path.of("tarn-data").toAbsolutePath()) : data;
        if (clusterListen == null && peers.isEmpty() && ask.isEmpty()) {
            if (dirs.stream().noneMatch(Files::isDirectory)) {
                throw new IllegalArgumentException(dirs.getFirst() + " is not a folder: name the store's with --data");
            }
            recover(Site.alone(dirs));
            return ExitCode.OK;
        }
        String secret = AdminCommand.Program.environmentOf(spec)
                .getOrDefault("TARN_CLUSTER_SECRET", "")
                .strip();
        String self = clusterListen == null ? "" : NodeNames.of(clusterListen);
        List<String> first = NodeNames.of(peers);
        if (secret.isEmpty() || !first.contains(self)) {
            throw new IllegalArgumentException(
                    "in a cluster, set TARN_CLUSTER_SECRET, and give --peers and a --cluster-listen that is among them");
        }
        try (Network network = Network.listen(self, NodeNames.toBind(clusterBind, self), secret)) {
            network.checkSecret(first);
            recover(new Site(dirs, EnumSet.allOf(Site.Part.class), network, first, "", "", ""));
        }
        return ExitCode.OK;
    }

    private void recover(Site site) throws IOException {
        List<String> unknown = new ArrayList<>();
        Recovery.Outcome outcome =
                Recovery.run(site, new Recovery.Request(file, NodeNames.of(ask), acceptLoss, dryRun), unknown::add);
        Path list = null;
        if (!dryRun && !unknown.isEmpty()) {
            list = Files.write(site.dirsByHealth().getFirst().resolve("unknown-shards.txt"), unknown);
        }
        PrintWriter out = Objects.requireNonNull(spec).commandLine().getOut();
        List<String> lines = json ? List.of(asJson(outcome, list).toString()) : describe(outcome, list, site);
        lines.forEach(line -> out.println(Terminal.printable(line)));
    }

    private Json asJson(Recovery.Outcome outcome, @Nullable Path list) {
        return new Json()
                .put("recovered", !dryRun)
                .put("store", outcome.store())
                .put("time", outcome.moment())
                .put("source", outcome.source())
                .put("containers", outcome.containers())
                .put("unreadable", outcome.unreadable())
                .put("unknownFiles", outcome.unknownFiles())
                .put("unknownBytes", outcome.unknownBytes())
                .put("unknownList", list == null ? null : list.toString())
                .put("warnings", outcome.warnings());
    }

    private List<String> describe(Recovery.Outcome outcome, @Nullable Path list, Site site) {
        List<String> lines = new ArrayList<>();
        lines.add("%s store %s as of %s."
                .formatted(dryRun ? "Would recover" : "Recovered", outcome.store(), outcome.moment()));
        lines.add("Every write acknowledged before then is there. Later writes and deletes are not.");
        lines.add("  From " + outcome.source());
        lines.add("  %s in use, of which %d unreadable"
                .formatted(Units.count(outcome.containers(), "container"), outcome.unreadable()));
        if (outcome.unknownFiles() > 0) {
            lines.add("  %s (%s) that the backup does not know, left alone%s"
                    .formatted(
                            Units.count(outcome.unknownFiles(), "shard file"),
                            Units.bytes(outcome.unknownBytes()),
                            list == null ? "" : ": see " + list));
        }
        outcome.warnings().forEach(warning -> lines.add("Warning: " + warning));
        if (!dryRun) {
            lines.add("Now start 'tarn %s' here, as before. Then run 'tarn cluster check'."
                    .formatted(site.isAlone() ? "server" : "node"));
        }
        return lines;
    }
}
