package io.tarn.objects.qos;

import static io.tarn.objects.Refusals.invalid;
import static io.tarn.objects.Refusals.orElse;
import static io.tarn.objects.Refusals.repeatOnConflict;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Documents;
import io.tarn.metadata.Names;
import io.tarn.metadata.Namespace;
import io.tarn.objects.Formats;
import io.tarn.objects.proto.QosPolicies;
import io.tarn.objects.proto.QosPolicy;
import io.tarn.objects.proto.QosPolicy.Kind;
import io.tarn.objects.proto.QosPolicy.Rates;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The QoS policies of a store. They are one document, since every gateway needs them all. */
public final class Policies {
    /** A policy, and what it comes to at its bucket's present size. */
    public record InForce(QosPolicy policy, Rates rates) {}

    private static final String KIND = "qos";
    private static final String NAME = "policies";
    private static final int MOST_POLICIES = 1000;

    private final Namespace namespace;
    private final Consumer<Map<Subject, Rates>> scheduler;

    Policies(Namespace namespace, Consumer<Map<Subject, Rates>> scheduler) {
        this.namespace = namespace;
        this.scheduler = scheduler;
    }

    /** Replaces the policy of that kind and name. An identity's comes with its id; a bucket's is looked up here. */
    public InForce set(QosPolicy asked) {
        QosPolicy policy = asked.getKind() == Kind.BUCKET ? withBucketId(asked) : asked;
        long storedBytes = storedBytes(policy);
        Limits.check(policy, storedBytes);
        change(policies -> {
            policies.removeIf(other -> isOf(other, policy.getKind(), policy.getName()));
            if (policies.size() >= MOST_POLICIES) {
                throw invalid("A store has at most " + MOST_POLICIES + " QoS policies. Remove one first.");
            }
            policies.add(policy);
            policies.sort(Comparator.comparing(QosPolicy::getKind).thenComparing(QosPolicy::getName));
        });
        return new InForce(policy, Limits.effective(policy, storedBytes));
    }

    public void remove(Kind kind, String name) {
        change(policies -> {
            if (!policies.removeIf(policy -> isOf(policy, kind, name))) {
                throw invalid("The " + kind.name().toLowerCase(Locale.ROOT) + " '" + name + "' has no QoS policy.");
            }
        });
    }

    public List<InForce> list() {
        return parse(namespace.documents().get(KIND, NAME)).stream()
                .map(policy -> new InForce(policy, Limits.effective(policy, storedBytes(policy))))
                .toList();
    }

    /** Gives the scheduler the policies as they are now. One at a time, so that older ones never replace newer. */
    synchronized void refresh() {
        Map<Subject, Rates> rates = new HashMap<>();
        for (InForce each : list()) {
            QosPolicy policy = each.policy();
            boolean ofBucket = policy.getKind() == Kind.BUCKET;
            rates.put(new Subject(ofBucket, ofBucket ? policy.getName() : policy.getId()), each.rates());
        }
        scheduler.accept(rates);
    }

    private void change(Consumer<List<QosPolicy>> edit) {
        repeatOnConflict(() -> {
            ByteString before = namespace.documents().get(KIND, NAME);
            List<QosPolicy> policies = new ArrayList<>(parse(before));
            edit.accept(policies);
            QosPolicies after = QosPolicies.newBuilder()
                    .setVersion(Formats.VERSION)
                    .addAllPolicies(policies)
                    .build();
            namespace.documents().change(List.of(new Documents.Change(KIND, NAME, before, after.toByteString())));
        });
        refresh();
    }

    /** Leaves out the policies of buckets that were deleted. */
    private List<QosPolicy> parse(@Nullable ByteString document) {
        if (document == null) {
            return List.of();
        }
        QosPolicies stored =
                Formats.parse(QosPolicies.parser(), document, QosPolicies::getVersion, "The list of QoS policies");
        return stored.getPoliciesList().stream()
                .filter(policy -> policy.getKind() != Kind.BUCKET || hasItsBucket(policy))
                .toList();
    }

    private boolean hasItsBucket(QosPolicy policy) {
        return orElse(
                Reason.NO_SUCH_BUCKET, false, () -> withBucketId(policy).getId().equals(policy.getId()));
    }

    private QosPolicy withBucketId(QosPolicy policy) {
        String name = policy.getName();
        if (Names.isSnapshot(name)) {
            throw invalid("A snapshot counts with its bucket. Set the policy on " + Names.bucketOf(name) + ".");
        }
        return policy.toBuilder()
                .setId(Long.toString(namespace.buckets().get(name).getId()))
                .build();
    }

    private long storedBytes(QosPolicy policy) {
        return policy.getKind() == Kind.BUCKET && Limits.grows(policy)
                ? namespace.quotas().usage(policy.getName()).bytes()
                : 0;
    }

    /** Identities' names are the same in either case, and buckets' have only one. */
    private static boolean isOf(QosPolicy policy, Kind kind, String name) {
        return policy.getKind() == kind && policy.getName().equalsIgnoreCase(name);
    }
}
