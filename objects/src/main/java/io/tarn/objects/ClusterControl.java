package io.tarn.objects;

import static io.tarn.objects.Refusals.invalid;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import com.google.protobuf.ByteString;
import io.tarn.cluster.Member;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.ec.Scheme;
import io.tarn.metadata.Namespace;
import io.tarn.metadata.References;
import io.tarn.metadata.proto.Container;
import io.tarn.placement.ClusterAdmin;
import io.tarn.placement.ClusterReport;
import io.tarn.placement.Syncs;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An operator's work that spans both managers. A <em>target</em> is a process's HOST:PORT, or a node's number. */
public final class ClusterControl {
    /** What a change applied to: the capacity nodes, and the managers that lost a member. */
    public record Changed(List<Integer> nodes, List<String> managers) {}

    public record Checked(long blobs, long containers, long shards) {}

    private static final String SCHEME_SETTING = "scheme";
    private static final int PAGE_OF_CONTAINERS = 1000;

    private final Namespace namespace;
    private final ClusterAdmin containers;

    ClusterControl(Namespace namespace, ClusterAdmin containers) {
        this.namespace = namespace;
        this.containers = containers;
    }

    public ClusterReport report() {
        return containers.report();
    }

    public Syncs syncs() {
        return containers.syncs();
    }

    /** What follows from the cluster's size. */
    public Scheme defaultScheme() {
        return Scheme.parse(report().scheme());
    }

    public List<Member> namespaceMembers() {
        return namespace.db().members();
    }

    public List<Member> containerMembers() {
        return containers.members();
    }

    /** How many more of these members may fail before there is no majority. */
    public static int spare(List<Member> members) {
        return (int) members.stream().filter(Member::reachable).count() - (members.size() / 2 + 1);
    }

    /** A server with several disks brings all its members into a cluster, where one host's loss then costs several. */
    public static List<String> crowding(String manager, List<Member> members) {
        Map<String, List<String>> hosts =
                members.stream().collect(groupingBy(Member::address, TreeMap::new, mapping(Member::id, toList())));
        return hosts.entrySet().stream()
                .filter(host -> hosts.size() > 1 && host.getValue().size() > 1)
                .map(host -> "%s holds %d of the %d %s members. Take all but one of %s out with 'tarn cluster remove'."
                        .formatted(
                                host.getKey(),
                                host.getValue().size(),
                                members.size(),
                                manager,
                                String.join(", ", host.getValue())))
                .toList();
    }

    public Changed drain(String target) {
        return new Changed(containers.drain(target), List.of());
    }

    /** Readies a process to be stopped. Refused if that would cost a manager its majority, or make data unreadable. */
    public Changed maintenance(String target) {
        for (List<Member> members : List.of(namespaceMembers(), containerMembers())) {
            long leaving = members.stream()
                    .filter(member -> member.reachable() && member.address().equals(target))
                    .count();
            if (leaving > spare(members)) {
                throw new StoreException(
                        Reason.CONFLICT, "Without " + target + ", the metadata would have no majority of its members.");
            }
        }
        List<Integer> nodes = storesNothing(target) ? List.of() : containers.maintenance(target);
        namespace.db().handOverLeadership(target);
        containers.handOverLeadership(target);
        return new Changed(nodes, List.of());
    }

    public Changed resume(String target) {
        return new Changed(storesNothing(target) ? List.of() : containers.resume(target), List.of());
    }

    /** Forgets the target's drained or dead nodes, and takes its members out of the managers. */
    public Changed remove(String target) {
        List<Integer> nodes = storesNothing(target) ? List.of() : containers.forget(target);
        List<String> managers = new ArrayList<>();
        if (isAmong(namespaceMembers(), target)) {
            namespace.db().removeMember(target);
            managers.add("namespace");
        }
        if (isAmong(containerMembers(), target)) {
            containers.removeMember(target);
            managers.add("containers");
        }
        return new Changed(nodes, managers);
    }

    /** True only for a known member, so that a mistyped target still gets the container manager's refusal. */
    private boolean storesNothing(String target) {
        return report().nodes().stream().noneMatch(node -> node.address().equals(target))
                && (isAmong(namespaceMembers(), target) || isAmong(containerMembers(), target));
    }

    private static boolean isAmong(List<Member> members, String target) {
        return members.stream()
                .anyMatch(
                        member -> member.address().equals(target) || member.id().equals(target));
    }

    /** Audits references, then that each container with live bytes exists, then every shard. */
    public Checked check(boolean readPages, Consumer<String> findings, Runnable checkWanted) {
        long blobs = new References(namespace).check(findings);
        Function<Long, List<Container>> pageAfter = id -> {
            checkWanted.run();
            return namespace.containers().list(id, PAGE_OF_CONTAINERS);
        };
        Pages.after(0L, pageAfter, Container::getId)
                .filter(this::isLost)
                .forEach(lost -> findings.accept("Container %x has live bytes that the container manager does not have."
                        .formatted(lost.getId())));
        Checked total = new Checked(blobs, 0, 0);
        for (OptionalLong next = OptionalLong.of(0); next.isPresent(); ) {
            checkWanted.run();
            ClusterAdmin.Checked page = containers.check(next.getAsLong(), readPages);
            page.findings().forEach(findings);
            total = new Checked(blobs, total.containers() + page.containers(), total.shards() + page.shards());
            next = page.next();
        }
        return total;
    }

    // It is looked up again, as it may have been emptied and retired meanwhile.
    private boolean isLost(Container container) {
        return container.getLiveBytes() > 0
                && !containers.holds(container.getId(), container.getLength())
                && namespace.containers().list(container.getId() - 1, 1).stream()
                        .anyMatch(now -> now.getId() == container.getId());
    }

    /** Null if the bucket follows the cluster. */
    public @Nullable Scheme schemeOf(String bucket) {
        ByteString name = namespace.buckets().settings(bucket).get(SCHEME_SETTING);
        return name == null ? null : Scheme.parse(name.toStringUtf8());
    }

    /** Chooses the scheme of a bucket's later writes. {@code default} follows the cluster again. */
    public void chooseScheme(String bucket, String name) {
        if (name.equalsIgnoreCase("default")) {
            namespace.buckets().putSetting(bucket, SCHEME_SETTING, null);
            return;
        }
        Scheme scheme;
        try {
            scheme = Scheme.parse(name);
        } catch (IllegalArgumentException e) {
            throw invalid("Not a scheme: " + e.getMessage() + ".");
        }
        int nodes = report().nodes().size();
        if (scheme.shards() > nodes) {
            throw invalid("%s needs %d capacity nodes, but there are %d.".formatted(scheme, scheme.shards(), nodes));
        }
        namespace.buckets().putSetting(bucket, SCHEME_SETTING, ByteString.copyFromUtf8(scheme.toString()));
    }

    /** The bucket's own scheme, or else the cluster's. */
    public String nameOfScheme(String bucket) {
        Scheme own = schemeOf(bucket);
        return (own == null ? defaultScheme() : own).toString();
    }
}
