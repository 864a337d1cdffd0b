package io.tarn.gateway.admin;

import io.tarn.gateway.access.Guard;
import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.iam.Directory;
import io.tarn.gateway.iam.Preset;
import io.tarn.gateway.iam.Users;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.objects.ObjectStore;
import java.time.InstantSource;
import java.util.Arrays;

/** Adds, lists and removes whole users. */
final class UserCalls {
    private final Users users;

    UserCalls(ObjectStore store) {
        users = new Users(new Directory(store, InstantSource.system()));
    }

    /** {@link Users} authorises each IAM action that a call is made of, on the user's own ARN. */
    static void byEachStep(String action, Json request, Guard guard) {
        guard.requireSigned(action);
    }

    Json add(Json request, Guard guard) {
        String name = request.text("name");
        Preset preset = Arrays.stream(Preset.values())
                .filter(each -> each.word().equals(request.text("as")))
                .findAny()
                .orElseThrow(() -> S3Error.InvalidArgument.because("'as' must be pipeline, trainer or governance."));
        Credentials keys = users.add(guard, name, preset, request.texts("buckets"));
        return new Json().put("name", name).put("accessKey", keys.accessKey()).put("secretKey", keys.secretKey());
    }

    Json list(Json request, Guard guard) {
        return new Json()
                .put(
                        "users",
                        users.list(guard).stream().map(UserCalls::describe).toList());
    }

    Json remove(Json request, Guard guard) {
        return describe(users.remove(guard, request.text("name")));
    }

    private static Json describe(Users.Summary user) {
        return new Json()
                .put("name", user.name())
                .put("created", user.created())
                .put("activeKeys", user.activeKeys())
                .put("groups", user.groups())
                .put("policies", user.policies());
    }
}
