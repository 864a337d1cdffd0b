package io.tarn.gateway.iam;

import io.tarn.gateway.auth.Identity;
import io.tarn.gateway.proto.Entity;
import java.util.List;
import java.util.Map;

/** Making, showing, renaming and deleting, for every kind of record. */
final class Entities {
    private Entities() {}

    static void authoriseCreate(Call call, Kind kind) {
        String arn = draft(call, kind).getArn();
        call.require(arn, Map.of());
        if (!Tags.requested(call.parameters).isEmpty()) {
            call.guardFor(Map.of()).require("iam:Tag" + kind.noun, arn);
        }
    }

    static Entity.Builder draft(Call call, Kind kind) {
        String name = kind == Kind.PROVIDER
                ? Providers.nameOf(Providers.requestedUrl(call))
                : call.parameters.text(kind.noun + "Name");
        return kind.newEntity(call.parameters.text("Path", "/"), name, call.directory.now())
                .setDescription(call.parameters.text("Description", ""));
    }

    static void create(Call call, Kind kind, Entity.Builder draft) {
        call.records.create(kind, Tags.withRequested(call, draft));
        if (kind == Kind.PROVIDER) {
            call.xml.add(kind.parameter(), draft.getArn());
            Tags.write(call, draft.build());
        } else {
            get(call, kind, draft.build());
        }
    }

    static void get(Call call, Kind kind, Entity entity) {
        call.xml.start(kind.noun);
        describe(call, kind, entity);
        Tags.write(call, entity);
        call.xml.end();
    }

    static void authoriseGetUser(Call call) {
        if (!asksForRoot(call)) {
            call.requireOn(Kind.USER, call.userName());
        }
    }

    static void getUser(Call call) {
        Entity root = Entity.newBuilder()
                .setName(Identity.ROOT.name())
                .setId(Identity.ROOT.id())
                .setArn(Identity.ROOT.arn())
                .setPath("/")
                .build();
        get(call, Kind.USER, asksForRoot(call) ? root : call.subject(Kind.USER, call.userName()));
    }

    private static boolean asksForRoot(Call call) {
        return call.guard.caller().isRoot() && call.parameters.optional("UserName") == null;
    }

    static void list(Call call, Kind kind) {
        call.pageOf(
                kind,
                kind.noun + "s",
                call.records.after(kind, call.marker()).filter(entity -> isUnderPrefix(call, entity)));
    }

    static boolean isUnderPrefix(Call call, Entity entity) {
        return entity.getPath().startsWith(call.pathPrefix());
    }

    /** Writes all but the tags, which lists leave out. */
    static void describe(Call call, Kind kind, Entity entity) {
        call.xml
                .add("Path", entity.getPath())
                .add(kind.noun + "Name", entity.getName())
                .add(kind.noun + "Id", entity.getId())
                .add("Arn", entity.getArn())
                .addTime("CreateDate", entity.getCreatedSeconds())
                .add("Description", entity.getDescription().isEmpty() ? null : entity.getDescription());
        if (kind == Kind.ROLE) {
            Roles.describe(call, entity);
        } else if (kind == Kind.POLICY) {
            ManagedPolicies.describe(call, entity);
        }
    }

    /** Takes the right to act on the new name too, or a user could move to where another's rights are. */
    static void rename(Call call, Kind kind, Entity old) {
        String name = call.parameters.text("New" + kind.parameter(), old.getName());
        String path = call.parameters.text("NewPath", old.getPath());
        call.require(kind.arn(path, name), old.getTagsMap());
        call.records.delete(kind, old.getName());
        call.records.create(kind, old.toBuilder().setName(name).setPath(path).setArn(kind.arn(path, name)));
        if (kind == Kind.GROUP && !name.equals(old.getName())) {
            Groups.members(call, old, "")
                    .forEach(user -> call.records.put(
                            Kind.USER, Groups.without(user, old).addGroups(name)));
        }
    }

    static void delete(Call call, Kind kind, Entity entity) {
        refuseIf(entity.getInlinePoliciesCount() > 0, entity, "delete its inline policies");
        refuseIf(entity.getAttachedArnsCount() > 0, entity, "detach its policies");
        refuseIf(entity.getKeysCount() > 0, entity, "delete its access keys");
        refuseIf(entity.getGroupsCount() > 0, entity, "remove it from its groups");
        refuseIf(entity.getVersionsCount() > 1, entity, "delete its other versions");
        refuseIf(kind == Kind.POLICY && call.attachments(entity) > 0, entity, "detach it everywhere");
        refuseIf(
                kind == Kind.GROUP && Groups.members(call, entity, "").findAny().isPresent(),
                entity,
                "remove its users");
        call.records.delete(kind, entity.getName());
    }

    private static void refuseIf(boolean inUse, Entity entity, String advice) {
        if (inUse) {
            throw IamError.DeleteConflict.because("Cannot delete " + entity.getName() + ": first " + advice + ".");
        }
    }

    static List<String> without(List<String> items, String item) {
        return items.stream().filter(each -> !each.equals(item)).toList();
    }
}
