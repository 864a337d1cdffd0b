package io.tarn.gateway.admin;

import io.tarn.gateway.auth.Caller;
import io.tarn.objects.ClusterControl;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/** Changing and checking the cluster. */
record ClusterCalls(ClusterControl cluster) {
    Json drain(Json request, Caller caller) {
        return change(request, cluster::drain);
    }

    Json maintenance(Json request, Caller caller) {
        return change(request, cluster::maintenance);
    }

    Json resume(Json request, Caller caller) {
        return change(request, cluster::resume);
    }

    Json remove(Json request, Caller caller) {
        return change(request, cluster::remove);
    }

    private static Json change(Json request, Function<String, ClusterControl.Changed> action) {
        String target = request.text("target");
        ClusterControl.Changed changed = action.apply(target);
        return new Json()
                .put("target", target)
                .put("nodes", changed.nodes().stream().map(String::valueOf).toList())
                .put("managers", changed.managers());
    }

    Json check(Json request, JsonLines lines) {
        AtomicLong findings = new AtomicLong();
        ClusterControl.Checked checked = cluster.check(
                request.flag("deep"),
                text -> {
                    findings.incrementAndGet();
                    lines.send(Json.line("finding").put("text", text));
                },
                lines::checkClient);
        return new Json()
                .put("blobs", checked.blobs())
                .put("containers", checked.containers())
                .put("shards", checked.shards())
                .put("findings", findings.get());
    }

    Json setScheme(Json request, Caller caller) {
        cluster.chooseScheme(request.text("bucket"), request.text("scheme"));
        return getScheme(request, caller);
    }

    Json getScheme(Json request, Caller caller) {
        String bucket = request.text("bucket");
        return new Json().put("bucket", bucket).put("scheme", cluster.nameOfScheme(bucket));
    }
}
