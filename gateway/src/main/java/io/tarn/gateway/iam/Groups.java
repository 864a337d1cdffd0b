package io.tarn.gateway.iam;

import io.tarn.gateway.proto.Entity;
import java.util.Comparator;
import java.util.stream.Stream;

/** Who is in which group. The user's record says, since every request of theirs needs to know. */
final class Groups {
    private static final int MAX_GROUPS_OF_A_USER = 10;

    private Groups() {}

    static void get(Call call, Kind kind, Entity group) {
        Entities.get(call, kind, group);
        call.pageOf(Kind.USER, "Users", members(call, group, call.marker()));
    }

    static void addUser(Call call, Kind kind, Entity group) {
        Entity.Builder user = without(namedUser(call), group).addGroups(group.getName());
        Call.limit(user.getGroupsCount(), MAX_GROUPS_OF_A_USER, "groups for a user");
        call.records.put(Kind.USER, user);
    }

    static void removeUser(Call call, Kind kind, Entity group) {
        call.records.put(Kind.USER, without(namedUser(call), group));
    }

    static void listForUser(Call call, Kind kind, Entity user) {
        call.pageOf(
                Kind.GROUP,
                "Groups",
                user.getGroupsList().stream()
                        .sorted(Comparator.comparing(Records::sortKey))
                        .flatMap(name -> Stream.ofNullable(call.records.find(Kind.GROUP, name))));
    }

    static Stream<Entity> members(Call call, Entity group, String after) {
        return call.records
                .after(Kind.USER, after)
                .filter(user -> user.getGroupsList().contains(group.getName()));
    }

    static Entity.Builder without(Entity user, Entity group) {
        return user.toBuilder().clearGroups().addAllGroups(Entities.without(user.getGroupsList(), group.getName()));
    }

    private static Entity namedUser(Call call) {
        return call.records.get(Kind.USER, call.parameters.text("UserName"));
    }
}
