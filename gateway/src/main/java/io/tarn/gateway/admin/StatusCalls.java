package io.tarn.gateway.admin;

import io.tarn.cluster.Member;
import io.tarn.cluster.StoreException;
import io.tarn.gateway.auth.Caller;
import io.tarn.metadata.Namespace;
import io.tarn.metadata.proto.Bucket;
import io.tarn.objects.ClusterControl;
import io.tarn.objects.ObjectStore;
import io.tarn.placement.ClusterReport;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The state of the whole store. A manager that does not answer is a problem in the report, not the end of it. */
record StatusCalls(ObjectStore store) {
    private static final int PAGE_SIZE = 1000;

    Json status(Json request, Caller caller) {
        ClusterControl cluster = store.cluster();
        List<String> problems = new ArrayList<>();
        store.failure().ifPresent(problems::add);
        Json managers = new Json();
        List<Member> names = members("namespace", cluster::namespaceMembers, managers, problems);
        List<Member> places = members("containers", cluster::containerMembers, managers, problems);
        Json status = new Json().put("store", store.id());
        if (!names.isEmpty()) {
            status.put("buckets", bucketNames(store.namespace()).count());
            BackupCalls.report(store.backups(), status, problems);
        }
        if (!places.isEmpty()) {
            ClusterReport report = cluster.report();
            problems.addAll(report.problems());
            status.putAll(describe(report));
        }
        return status.put("managers", managers)
                .put("metadataSurvives", Math.min(ClusterControl.spare(names), ClusterControl.spare(places)))
                .put("problems", problems);
    }

    private static List<Member> members(String manager, Supplier<List<Member>> ask, Json into, List<String> problems) {
        List<Member> members = List.of();
        try {
            members = ask.get();
        } catch (StoreException e) {
            problems.add(String.valueOf(e.getMessage()));
        }
        into.put(manager, members.stream().map(StatusCalls::describe).toList());
        members.stream()
                .filter(member -> !member.reachable())
                .forEach(member -> problems.add(
                        "The %s member %s at %s does not answer.".formatted(manager, member.id(), member.address())));
        problems.addAll(ClusterControl.crowding(manager, members));
        return members;
    }

    private static Json describe(Member member) {
        return new Json()
                .put("id", member.id())
                .put("address", member.address())
                .put("leader", member.leader())
                .put("reachable", member.reachable())
                .put("lag", member.lag());
    }

    private static Json describe(ClusterReport report) {
        ClusterReport.Backlog backlog = report.backlog();
        return new Json()
                .put("scheme", report.scheme())
                .put("containers", report.containers())
                .put("bytesOnDisk", report.bytesOnDisk())
                .put("bytesInCold", report.bytesInCold())
                .put("complete", report.complete())
                .put(
                        "survives",
                        new Json()
                                .put("racks", report.survives().racks())
                                .put("hosts", report.survives().hosts())
                                .put("disks", report.survives().disks()))
                .put(
                        "backlog",
                        new Json()
                                .put("unreadable", backlog.unreadable())
                                .put("degraded", backlog.degraded())
                                .put("awaitingRepair", backlog.awaitingRepair())
                                .put("beyondRepair", backlog.beyondRepair())
                                .put("awaitingReencoding", backlog.awaitingReencoding())
                                .put("awaitingMove", backlog.awaitingMove())
                                .put("running", backlog.running())
                                .put("filesToDelete", backlog.filesToDelete()))
                .put("nodes", report.nodes().stream().map(StatusCalls::describe).toList());
    }

    private static Json describe(ClusterReport.NodeSummary node) {
        return new Json()
                .put("number", node.number())
                .put("address", node.address())
                .put("rack", node.rack())
                .put("disk", node.disk())
                .put("problem", node.problem())
                .put("class", node.deviceClass())
                .put("path", node.path())
                .put("state", node.state().name().toLowerCase(Locale.ROOT))
                .put("downSeconds", node.downFor().toSeconds())
                .put("shards", node.shards())
                .put("storedBytes", node.storedBytes())
                .put("freeBytes", node.freeBytes())
                .put("totalBytes", node.totalBytes());
    }

    static Stream<String> bucketNames(Namespace namespace) {
        return buckets(namespace).map(Bucket::getName);
    }

    /** All of them, fetched a page at a time. */
    static Stream<Bucket> buckets(Namespace namespace) {
        return Stream.iterate(
                        namespace.buckets().list("", "", PAGE_SIZE),
                        page -> !page.isEmpty(),
                        page -> namespace.buckets().list("", page.getLast().getName(), PAGE_SIZE))
                .flatMap(List::stream);
    }
}
