package io.tarn.gateway.iam;

import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.proto.AccessKey;
import io.tarn.gateway.proto.Entity;

/** A user's keys. A secret is shown once, when it is made, and is stored only wrapped. */
final class AccessKeys {
    private static final int MAX_KEYS_OF_A_USER = 2;

    private AccessKeys() {}

    static void create(Call call, Kind kind, Entity user) {
        Credentials credentials = issue(call, user);
        call.xml.start("AccessKey");
        describe(
                call, user, call.records.get(kind, user.getName()).getKeysList().getLast());
        call.xml.add("SecretAccessKey", credentials.secretKey()).end();
    }

    static Credentials issue(Call call, Entity user) {
        Call.limit(user.getKeysCount() + 1, MAX_KEYS_OF_A_USER, "access keys for a user");
        String id = Secrets.newId("AKIA");
        String secret = Secrets.newSecretKey();
        AccessKey key = AccessKey.newBuilder()
                .setId(id)
                .setWrappedSecret(call.directory.seals().wrapSecret(id, secret))
                .setActive(true)
                .setCreatedSeconds(call.directory.now().getEpochSecond())
                .build();
        call.records.put(Kind.USER, user.toBuilder().addKeys(key));
        call.guard.event().detail("issuedAccessKey", id);
        return new Credentials(id, secret);
    }

    static void list(Call call, Kind kind, Entity user) {
        call.page("AccessKeyMetadata", user.getKeysList().stream(), AccessKey::getId, key -> describe(call, user, key));
    }

    static void update(Call call, Kind kind, Entity user) {
        int position = position(call, user);
        boolean active = call.parameters.text("Status").equals("Active");
        call.records.put(
                kind,
                user.toBuilder()
                        .setKeys(position, user.getKeys(position).toBuilder().setActive(active)));
    }

    static void delete(Call call, Kind kind, Entity user) {
        call.records.put(kind, user.toBuilder().removeKeys(position(call, user)));
    }

    private static int position(Call call, Entity user) {
        String id = call.parameters.text("AccessKeyId");
        int position =
                user.getKeysList().stream().map(AccessKey::getId).toList().indexOf(id);
        if (position < 0) {
            throw IamError.NoSuchEntity.because("The user " + user.getName() + " has no such access key.");
        }
        return position;
    }

    private static void describe(Call call, Entity user, AccessKey key) {
        call.xml
                .add("UserName", user.getName())
                .add("AccessKeyId", key.getId())
                .add("Status", key.getActive() ? "Active" : "Inactive")
                .addTime("CreateDate", key.getCreatedSeconds());
    }
}
