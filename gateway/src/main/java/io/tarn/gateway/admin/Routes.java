package io.tarn.gateway.admin;

import static io.tarn.gateway.admin.Route.filtered;
import static io.tarn.gateway.admin.Route.guarded;
import static io.tarn.gateway.admin.Route.single;
import static io.tarn.gateway.admin.Route.streamed;

import io.tarn.objects.ObjectStore;
import java.util.List;
import java.util.stream.Stream;

/** Every call of the admin API. */
final class Routes {
    private Routes() {}

    static List<Route> of(ObjectStore store) {
        return Stream.of(
                        core(store),
                        new QosCalls(store).routes(),
                        new QuotaCalls(store).routes(),
                        new CompressionCalls(store).routes(),
                        new RemoteCalls(store).routes(),
                        new MirrorCalls(store).routes(),
                        new TierCalls(store).routes(),
                        new BackupCalls(store).routes(),
                        new MetricsCalls(store).routes(),
                        new ConsoleCalls(store).routes())
                .flatMap(List::stream)
                .toList();
    }

    private static List<Route> core(ObjectStore store) {
        SnapshotCalls snapshots = new SnapshotCalls(store);
        PinCalls pins = new PinCalls(store);
        ScheduleCalls schedules = new ScheduleCalls(store);
        HistoryCalls history = new HistoryCalls(store);
        ProofCalls proof = new ProofCalls(store);
        CacheCalls cache = new CacheCalls(store);
        AccessCalls access = new AccessCalls(store);
        UserCalls users = new UserCalls(store);
        ClusterCalls cluster = new ClusterCalls(store.cluster());
        KeyCalls keys = new KeyCalls(store);
        AuditCalls audit = new AuditCalls(store);
        return List.of(
                single("status", "tarn:GetStatus", new StatusCalls(store)::status),
                single("drain", "tarn:ManageCluster", cluster::drain, "target"),
                single("maintenance", "tarn:ManageCluster", cluster::maintenance, "target"),
                single("resume", "tarn:ManageCluster", cluster::resume, "target"),
                single("remove", "tarn:ManageCluster", cluster::remove, "target"),
                streamed("check", "tarn:CheckCluster", cluster::check, "deep"),
                single("set-scheme", "tarn:PutScheme", cluster::setScheme, "bucket", "scheme")
                        .on(Scopes::bucket),
                single("get-scheme", "tarn:GetScheme", cluster::getScheme, "bucket")
                        .on(Scopes::bucket),
                filtered("cache-status", "tarn:GetCacheStatus", cache::status),
                streamed("measure-cache", "tarn:GetCacheStatus", cache::measure, "bucket", "prefix", "keys")
                        .on(Scopes::dataset),
                streamed("warm-cache", "tarn:WarmCache", cache::warm, "bucket", "prefix", "keys", "pin", "since")
                        .on(Scopes::dataset),
                streamed("unpin-cache", "tarn:UnpinCache", cache::unpin, "bucket", "prefix", "keys")
                        .on(Scopes::dataset),
                streamed("evict-cache", "tarn:EvictCache", cache::evict, "bucket", "prefix", "keys")
                        .on(Scopes::dataset),
                single("create-key", "tarn:CreateKey", keys::create, "name"),
                streamed("list-keys", "tarn:ListKeys", keys::list),
                single("master-key", "tarn:ListKeys", keys::masterKey),
                streamed("rotate-master-key", "tarn:RotateMasterKey", keys::rotate),
                single("create-snapshot", "tarn:CreateSnapshot", snapshots::create, "bucket", "snapshot", "message")
                        .on(Scopes::snapshot),
                guarded("delete-snapshot", "tarn:DeleteSnapshot", snapshots::delete, "snapshot", "force")
                        .on(Scopes::snapshot),
                filtered("list-snapshots", "tarn:ListSnapshots", snapshots::list, "bucket")
                        .on(Scopes.oneOrEach("bucket")),
                single("clone", "tarn:Clone", snapshots::createClone, "source", "bucket")
                        .on(Scopes::cloning),
                single("restore", "tarn:Restore", snapshots::restore, "bucket", "snapshot", "prefix")
                        .on(Scopes::restore),
                single("pin", "tarn:PinSnapshot", pins::pin, "snapshot", "reason", "until")
                        .on(Scopes::snapshot),
                single("release", "tarn:ReleasePin", pins::release, "snapshot", "pin", "reason")
                        .on(Scopes::snapshot),
                filtered("list-pins", "tarn:ListPins", pins::list, "name").on(Scopes.oneOrEach("name")),
                single("set-schedule", "tarn:PutSchedule", schedules::set, "bucket", "everySeconds", "keep")
                        .on(Scopes::schedule),
                single("remove-schedule", "tarn:DeleteSchedule", schedules::remove, "bucket")
                        .on(Scopes::bucket),
                filtered("list-schedules", "tarn:ListSchedules", schedules::list)
                        .on(Scopes.oneOrEach("bucket")),
                streamed("diff", "tarn:Diff", history::diff, "from", "to", "prefix", "summaryOnly")
                        .on(Scopes::diff),
                filtered("lineage", "tarn:GetLineage", history::lineage, "name", "key")
                        .on(Scopes::lineage),
                streamed("manifest", "tarn:GetManifest", proof::manifest, "snapshot")
                        .on(Scopes::snapshotContent),
                streamed("hash-snapshot", "tarn:VerifySnapshot", proof::hashSnapshot, "snapshot")
                        .on(Scopes::snapshotContent),
                single("get-public-access-block", "tarn:GetPublicAccessBlock", access::get),
                single("put-public-access-block", "tarn:PutPublicAccessBlock", access::put, AccessCalls.flagNames()),
                single("get-audit", "tarn:GetAudit", audit::get),
                single("set-audit", "tarn:PutAudit", audit::set, "bucket", "dataAccess")
                        .on(Scopes::audit),
                guarded("add-user", "iam:CreateUser", users::add, "name", "as", "buckets")
                        .on(UserCalls::byEachStep),
                guarded("list-users", "iam:ListUsers", users::list).on(UserCalls::byEachStep),
                guarded("remove-user", "iam:DeleteUser", users::remove, "name").on(UserCalls::byEachStep),
                single("public-key", "tarn:GetPublicKey", proof::publicKey));
    }
}
