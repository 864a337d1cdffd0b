package io.tarn.gateway.monitor;

import static java.util.stream.Collectors.groupingBy;

import io.tarn.cluster.Member;
import io.tarn.objects.ClusterControl;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.StoreCache;
import io.tarn.objects.mirror.Mirrors;
import io.tarn.objects.proto.BackupStatus;
import io.tarn.objects.qos.Qos;
import io.tarn.placement.ClusterReport;
import io.tarn.placement.ClusterReport.NodeState;
import io.tarn.placement.ClusterReport.NodeSummary;
import io.tarn.placement.Syncs;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Reads the store's figures for a scrape. Those that need a manager are read side by side, and left out if late. */
final class StoreMetrics {
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final ObjectStore store;
    private final String self;
    private final Map<String, Inquiry<Samples>> sources = new HashMap<>();

    StoreMetrics(ObjectStore store, String self) {
        this.store = store;
        this.self = self;
        ClusterControl cluster = store.cluster();
        source("namespace", samples -> addMembers(samples, "namespace", cluster.namespaceMembers()));
        source("containers", samples -> addMembers(samples, "containers", cluster.containerMembers()));
        source("data", samples -> addData(samples, cluster.report()));
        source("backup", samples -> addBackup(samples, store.backups().status()));
        source("mirrors", samples -> store.mirrors().list().forEach(mirror -> addMirror(samples, mirror)));
    }

    private void source(String name, Consumer<Samples> reader) {
        sources.put(name, new Inquiry<>(() -> {
            Samples samples = new Samples();
            reader.accept(samples);
            return samples;
        }));
    }

    void addTo(Samples samples) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        Map<String, CompletableFuture<Samples>> asked = new HashMap<>();
        sources.forEach((name, source) -> asked.put(name, source.ask()));
        asked.forEach((name, future) -> {
            Optional<Samples> answer = Inquiry.await(future, deadline);
            answer.ifPresent(samples::addAll);
            samples.gauge(
                    "tarn_source_up", "Whether a source of figures answered.", bit(answer.isPresent()), "source", name);
        });
        Syncs syncs = store.cluster().syncs();
        samples.counter("tarn_disk_syncs_total", "Syncs of shard files.", syncs.count());
        samples.counter("tarn_disk_sync_seconds_total", "The time that they took.", syncs.nanos() / 1e9);
        addThrottling(samples, store.qos().stats());
        if (store.hasCache()) {
            addCache(samples, store.cache().totals());
        }
    }

    private static void addMembers(Samples samples, String manager, List<Member> members) {
        samples.gauge(
                "tarn_metadata_failures_survivable",
                "How many more members a manager can lose.",
                ClusterControl.spare(members),
                "manager",
                manager);
        for (Member member : members) {
            String[] labels = {"manager", manager, "member", member.id(), "address", member.address()};
            samples.gauge("tarn_raft_lag_entries", "Log entries that a member lacks.", member.lag(), labels);
            samples.gauge("tarn_raft_member_up", "Whether it answers its leader.", bit(member.reachable()), labels);
            samples.gauge("tarn_raft_leader", "Whether a member leads.", bit(member.leader()), labels);
        }
    }

    private void addData(Samples samples, ClusterReport report) {
        ClusterReport.Failures survives = report.survives();
        Map.of("rack", survives.racks(), "host", survives.hosts(), "disk", survives.disks())
                .forEach((domain, count) -> samples.gauge(
                        "tarn_data_failures_survivable",
                        "How many more failures the weakest container can take.",
                        count,
                        "domain",
                        domain));
        ClusterReport.Backlog backlog = report.backlog();
        Map.of(
                        "unreadable", backlog.unreadable(),
                        "degraded", backlog.degraded(),
                        "awaiting_repair", backlog.awaitingRepair(),
                        "beyond_repair", backlog.beyondRepair(),
                        "awaiting_reencoding", backlog.awaitingReencoding(),
                        "awaiting_move", backlog.awaitingMove())
                .forEach((state, count) ->
                        samples.gauge("tarn_backlog_containers", "Containers that need work.", count, "state", state));
        samples.gauge("tarn_containers", "Containers in the store.", report.containers());
        samples.gauge(
                "tarn_problems",
                "Problems with data and nodes.",
                report.problems().size());
        for (NodeState state : NodeState.values()) {
            long count = report.nodes().stream()
                    .filter(node -> node.state() == state)
                    .count();
            samples.gauge(
                    "tarn_nodes",
                    "Capacity nodes.",
                    count,
                    "state",
                    state.name().toLowerCase(Locale.ROOT));
        }
        report.nodes().stream()
                .collect(groupingBy(NodeSummary::deviceClass))
                .forEach((name, nodes) -> addCapacity(samples, name, nodes));
    }

    private void addCapacity(Samples samples, String deviceClass, List<NodeSummary> nodes) {
        // Nodes on one disk each report all of its space.
        Map<List<String>, NodeSummary> disks = new HashMap<>();
        nodes.stream().filter(NodeSummary::up).forEach(node -> disks.put(List.of(node.address(), node.disk()), node));
        String[] labels = {"class", deviceClass};
        long stored = nodes.stream().mapToLong(NodeSummary::storedBytes).sum();
        long size = disks.values().stream().mapToLong(NodeSummary::totalBytes).sum();
        long free = disks.values().stream().mapToLong(NodeSummary::freeBytes).sum();
        samples.gauge("tarn_capacity_stored_bytes", "Shards, parity included.", stored, labels);
        samples.gauge("tarn_capacity_size_bytes", "The size of the disks that are up.", size, labels);
        samples.gauge("tarn_capacity_free_bytes", "Free space on the disks that are up.", free, labels);
        // If each process listed every disk, the series would grow with the square of the cluster.
        disks.values().stream().filter(disk -> disk.address().equals(self)).forEach(disk -> {
            samples.gauge("tarn_disk_size_bytes", "The size of a disk here.", disk.totalBytes(), "disk", disk.disk());
            samples.gauge("tarn_disk_free_bytes", "Free space on a disk here.", disk.freeBytes(), "disk", disk.disk());
        });
    }

    private static void addBackup(Samples samples, BackupStatus backup) {
        if (!backup.getKnown()) {
            return;
        }
        boolean exists = backup.getNewestMillis() > 0;
        if (exists) {
            samples.gauge("tarn_backup_age_seconds", "Of the newest backup.", secondsSince(backup.getNewestMillis()));
        }
        samples.gauge(
                "tarn_backup_lag_seconds",
                "Since a backup was last known to hold everything.",
                exists ? secondsSince(backup.getCurrentMillis()) : Double.POSITIVE_INFINITY);
        samples.gauge("tarn_backup_failures", "Backups that have failed in a row.", backup.getFailures());
    }

    private static void addMirror(Samples samples, Mirrors.Status status) {
        String[] labels = {"mirror", status.mirror().getName()};
        boolean failing = status.state() == Mirrors.State.FAILING;
        long uncopied = status.mirror().getUncopied();
        samples.gauge("tarn_mirror_lag_seconds", "How far a mirror is behind.", Samples.seconds(status.lag()), labels);
        samples.gauge("tarn_mirror_failing", "Whether its last pass failed.", bit(failing), labels);
        samples.gauge("tarn_mirror_uncopied_keys", "Keys that it could not copy.", uncopied, labels);
    }

    private static double secondsSince(long epochMillis) {
        return Math.max(0, Instant.now().toEpochMilli() - epochMillis) / 1e3;
    }

    private static void addThrottling(Samples samples, Qos.Stats qos) {
        Map.of(
                        "ceiling", qos.ceilingWaitNanos(),
                        "share", qos.shareWaitNanos(),
                        "background", qos.backgroundRestNanos())
                .forEach((reason, nanos) -> samples.counter(
                        "tarn_throttled_seconds_total",
                        "Time spent waiting for a turn.",
                        nanos / 1e9,
                        "reason",
                        reason));
        Map.of("ceiling", qos.waitingAtCeilings(), "share", qos.waitingForShare())
                .forEach((reason, count) ->
                        samples.gauge("tarn_throttled_requests", "Requests that wait now.", count, "reason", reason));
    }

    private static void addCache(Samples samples, StoreCache.Totals cache) {
        samples.counter(
                "tarn_cache_hits_total",
                "Reads served from the cache.",
                cache.reads().hits());
        samples.counter(
                "tarn_cache_misses_total",
                "Reads that the cache lacked.",
                cache.reads().misses());
        samples.counter("tarn_cache_fetched_bytes_total", "Read from containers for the cache.", cache.fetchedBytes());
        samples.counter("tarn_cache_disk_errors_total", "Failed reads, writes and checksums.", cache.diskErrors());
        samples.gauge("tarn_cache_size_bytes", "The most disk that the cache may use.", cache.sizeBytes());
        samples.gauge("tarn_cache_used_bytes", "Disk that the cache uses.", cache.usedBytes());
        samples.gauge("tarn_cache_pinned_bytes", "What cannot be evicted.", cache.pinnedBytes());
    }

    private static int bit(boolean value) {
        return value ? 1 : 0;
    }
}
