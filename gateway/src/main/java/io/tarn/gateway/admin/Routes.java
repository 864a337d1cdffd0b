package io.tarn.gateway.admin;

import static io.tarn.gateway.admin.Route.single;
import static io.tarn.gateway.admin.Route.streamed;

import io.tarn.objects.ObjectStore;
import java.util.List;

/** Every call of the admin API. */
final class Routes {
    private Routes() {}

    static List<Route> of(ObjectStore store) {
        SnapshotCalls snapshots = new SnapshotCalls(store);
        PinCalls pins = new PinCalls(store);
        ScheduleCalls schedules = new ScheduleCalls(store);
        HistoryCalls history = new HistoryCalls(store);
        ProofCalls proof = new ProofCalls(store);
        CacheCalls cache = new CacheCalls(store);
        return List.of(
                single("status", "tarn:GetStatus", new StatusCalls(store)::status),
                streamed("cache-status", "tarn:GetCacheStatus", cache::status),
                streamed("measure-cache", "tarn:GetCacheStatus", cache::measure, "bucket", "prefix", "keys"),
                streamed("warm-cache", "tarn:WarmCache", cache::warm, "bucket", "prefix", "keys", "pin", "since"),
                streamed("unpin-cache", "tarn:UnpinCache", cache::unpin, "bucket", "prefix", "keys"),
                streamed("evict-cache", "tarn:EvictCache", cache::evict, "bucket", "prefix", "keys"),
                single("create-snapshot", "tarn:CreateSnapshot", snapshots::create, "bucket", "snapshot", "message"),
                single("delete-snapshot", "tarn:DeleteSnapshot", snapshots::delete, "snapshot", "force"),
                streamed("list-snapshots", "tarn:ListSnapshots", snapshots::list, "bucket"),
                single("clone", "tarn:Clone", snapshots::createClone, "source", "bucket"),
                single("restore", "tarn:Restore", snapshots::restore, "bucket", "snapshot", "prefix"),
                single("pin", "tarn:PinSnapshot", pins::pin, "snapshot", "reason", "until"),
                single("release", "tarn:ReleasePin", pins::release, "snapshot", "pin", "reason"),
                streamed("list-pins", "tarn:ListPins", pins::list, "name"),
                single("set-schedule", "tarn:PutSchedule", schedules::set, "bucket", "everySeconds", "keep"),
                single("remove-schedule", "tarn:DeleteSchedule", schedules::remove, "bucket"),
                streamed("list-schedules", "tarn:ListSchedules", schedules::list),
                streamed("diff", "tarn:Diff", history::diff, "from", "to", "prefix", "summaryOnly"),
                streamed("lineage", "tarn:GetLineage", history::lineage, "name", "key"),
                streamed("manifest", "tarn:GetManifest", proof::manifest, "snapshot"),
                streamed("hash-snapshot", "tarn:VerifySnapshot", proof::hashSnapshot, "snapshot"),
                single("public-key", "tarn:GetPublicKey", proof::publicKey));
    }
}
