package io.tarn.gateway.admin;

import static io.tarn.gateway.admin.Route.filtered;
import static io.tarn.gateway.admin.Route.guarded;

import io.tarn.gateway.access.Guard;
import io.tarn.gateway.access.Need;
import io.tarn.gateway.audit.AuditLog;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.objects.ObjectStore;
import java.util.List;

/** What the console needs beyond the other calls: its user's rights, a bucket's clones, recent audit lines. */
record ConsoleCalls(ObjectStore store) {
    private static final int MAX_ACTIONS = 50;

    List<Route> routes() {
        return List.of(
                guarded("own-rights", "tarn:GetOwnRights", ConsoleCalls::ownRights, "actions", "bucket")
                        .on((action, _, guard) -> guard.requireSigned(action)),
                filtered("own-buckets", "s3:ListBucket", this::ownBuckets).on(Scopes.oneOrEach("bucket")),
                filtered("family", "tarn:GetLineage", new HistoryCalls(store)::family, "bucket")
                        .on(Scopes::bucket),
                guarded("read-audit", "tarn:GetAuditLines", ConsoleCalls::readAudit, "type", "containing", "before"));
    }

    /** Tells nothing that trying each action would not, and leaves no denial in the audit log. */
    private static Json ownRights(Json request, Guard guard) {
        List<String> actions = request.texts("actions");
        if (actions.size() > MAX_ACTIONS || !actions.stream().allMatch(name -> name.matches("\\w{1,8}:\\w{1,64}"))) {
            throw S3Error.InvalidArgument.because(
                    "'actions' must be at most " + MAX_ACTIONS + " names such as tarn:GetStatus.");
        }
        String bucket = request.text("bucket", "");
        List<String> allowed = actions.stream()
                .filter(action -> bucket.isEmpty() ? guard.may(action, "*") : guard.may(Need.bucket(action, bucket)))
                .toList();
        return new Json()
                .put("name", guard.caller().name())
                .put("arn", guard.caller().arn())
                .put("allowed", allowed);
    }

    private Json ownBuckets(Json request, JsonLines lines, Guard guard) {
        StatusCalls.bucketNames(store.namespace())
                .filter(bucket -> guard.may(Need.listing(bucket, "")))
                .forEach(bucket -> lines.send(Json.line("bucket").put("bucket", bucket)));
        return new Json();
    }

    private static Json readAudit(Json request, Guard guard) {
        AuditLog log = guard.event().log();
        if (log == null) {
            throw S3Error.InvalidRequest.because("This gateway keeps no audit log.");
        }
        return log.recent(request.text("type", "change"), request.text("containing", ""), request.text("before", ""));
    }
}
