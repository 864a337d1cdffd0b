package io.tarn.gateway.iam;

import io.tarn.gateway.policy.Policy;
import io.tarn.gateway.proto.Entity;
import io.tarn.gateway.proto.PolicyVersion;
import java.util.List;
import java.util.stream.Stream;

/** Policies that stand alone, with their versions. */
final class ManagedPolicies {
    private static final int MAX_CHARS = 6144;
    private static final int MAX_VERSIONS = 5;

    private record Holder(Kind kind, Entity entity) {
        String sortKey() {
            return Kind.HOLDERS.indexOf(kind) + Records.sortKey(entity.getName());
        }
    }

    private ManagedPolicies() {}

    static String defaultDocument(Entity policy) {
        return policy.getVersions(position(policy, policy.getDefaultVersion())).getDocument();
    }

    /** A stored policy may have the name of a built-in one. */
    static String sortKey(Entity policy) {
        return Records.sortKey(policy.getName()) + " " + policy.getId();
    }

    static Entity.Builder draft(Call call, Kind kind) {
        return withNewVersion(call, Entities.draft(call, kind)).setDefaultVersion(1);
    }

    static void describe(Call call, Entity policy) {
        call.xml
                .add("DefaultVersionId", "v" + policy.getDefaultVersion())
                .add("AttachmentCount", call.attachments(policy))
                .add("PermissionsBoundaryUsageCount", 0)
                .add("IsAttachable", true)
                .addTime("UpdateDate", policy.getVersionsList().getLast().getCreatedSeconds());
    }

    static void list(Call call) {
        String scope = call.parameters.text("Scope", "All");
        boolean onlyAttached =
                call.parameters.flag("OnlyAttached") || call.parameters.optional("PolicyUsageFilter") != null;
        Stream<Entity> policies = Stream.concat(
                        scope.equals("Local") ? Stream.of() : BuiltInPolicies.all().stream(),
                        scope.equals("AWS") ? Stream.of() : call.records.all(Kind.POLICY))
                .filter(policy -> passesFilters(call, policy) && (!onlyAttached || call.attachments(policy) > 0));
        call.page("Policies", policies, ManagedPolicies::sortKey, each -> Entities.describe(call, Kind.POLICY, each));
    }

    static void listHolders(Call call, Kind kind, Entity policy) {
        Stream<Holder> holders = Kind.HOLDERS.stream()
                .filter(each -> call.parameters.text("EntityFilter", each.noun).equals(each.noun))
                .flatMap(each -> call.records
                        .all(each)
                        .filter(holder ->
                                holder.getAttachedArnsList().contains(policy.getArn()) && passesFilters(call, holder))
                        .map(holder -> new Holder(each, holder)));
        List<Holder> page = call.cut(holders, Holder::sortKey);
        for (Kind each : Kind.HOLDERS) {
            call.members(
                    "Policy" + each.noun + "s",
                    page.stream()
                            .filter(holder -> holder.kind() == each)
                            .map(Holder::entity)
                            .toList(),
                    holder -> call.xml.add(each.noun + "Name", holder.getName()).add(each.noun + "Id", holder.getId()));
        }
    }

    /** No policy is in use as a permissions boundary, since Tarn has none. */
    private static boolean passesFilters(Call call, Entity entity) {
        return Entities.isUnderPrefix(call, entity)
                && !call.parameters.text("PolicyUsageFilter", "").equals("PermissionsBoundary");
    }

    static void createVersion(Call call, Kind kind, Entity policy) {
        Entity.Builder changed = withNewVersion(call, policy.toBuilder());
        if (call.parameters.flag("SetAsDefault")) {
            changed.setDefaultVersion(changed.getLastVersion());
        }
        call.records.put(kind, changed);
        call.xml.start("PolicyVersion");
        describe(call, changed.build(), changed.getVersionsList().getLast());
        call.xml.end();
    }

    static void getVersion(Call call, Kind kind, Entity policy) {
        PolicyVersion version = policy.getVersions(namedPosition(call, policy));
        call.xml.start("PolicyVersion");
        describe(call, policy, version);
        Grants.writeDocument(call, "Document", version.getDocument());
        call.xml.end();
    }

    static void deleteVersion(Call call, Kind kind, Entity policy) {
        int position = namedPosition(call, policy);
        if (policy.getVersions(position).getNumber() == policy.getDefaultVersion()) {
            throw IamError.DeleteConflict.because("Cannot delete the default version of a policy.");
        }
        call.records.put(kind, policy.toBuilder().removeVersions(position));
    }

    static void setDefaultVersion(Call call, Kind kind, Entity policy) {
        int number = policy.getVersions(namedPosition(call, policy)).getNumber();
        call.records.put(kind, policy.toBuilder().setDefaultVersion(number));
    }

    static void listVersions(Call call, Kind kind, Entity policy) {
        call.page(
                "Versions",
                policy.getVersionsList().stream(),
                newestFirst -> Integer.toString(Integer.MAX_VALUE - newestFirst.getNumber()),
                version -> describe(call, policy, version));
    }

    private static Entity.Builder withNewVersion(Call call, Entity.Builder policy) {
        String document =
                Grants.policy(call, "PolicyDocument", Policy.Kind.IDENTITY).text();
        Grants.limitSize(List.of(document), MAX_CHARS, "a managed policy");
        Call.limit(policy.getVersionsCount() + 1, MAX_VERSIONS, "versions of a policy");
        int number = policy.getLastVersion() + 1;
        return policy.setLastVersion(number)
                .addVersions(PolicyVersion.newBuilder()
                        .setNumber(number)
                        .setDocument(document)
                        .setCreatedSeconds(call.directory.now().getEpochSecond()));
    }

    private static void describe(Call call, Entity policy, PolicyVersion version) {
        call.xml
                .add("VersionId", "v" + version.getNumber())
                .add("IsDefaultVersion", version.getNumber() == policy.getDefaultVersion())
                .addTime("CreateDate", version.getCreatedSeconds());
    }

    private static int namedPosition(Call call, Entity policy) {
        return position(
                policy, Integer.parseInt(call.parameters.text("VersionId").substring(1)));
    }

    private static int position(Entity policy, int number) {
        int position = policy.getVersionsList().stream()
                .map(PolicyVersion::getNumber)
                .toList()
                .indexOf(number);
        if (position < 0) {
            throw IamError.NoSuchEntity.because("The policy " + policy.getName() + " has no version v" + number + ".");
        }
        return position;
    }
}
