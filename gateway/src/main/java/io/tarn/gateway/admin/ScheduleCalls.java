package io.tarn.gateway.admin;

import io.tarn.gateway.access.Guard;
import io.tarn.gateway.access.Need;
import io.tarn.gateway.auth.Caller;
import io.tarn.metadata.proto.Schedule;
import io.tarn.objects.ObjectStore;
import java.time.Duration;
import java.util.List;

/** Snapshots by the clock. */
record ScheduleCalls(ObjectStore store) {
    Json set(Json request, Caller caller) {
        Duration interval = Duration.ofSeconds(request.number("everySeconds"));
        int keep = Math.clamp(request.number("keep"), 0, Integer.MAX_VALUE);
        store.namespace().schedules().set(request.text("bucket"), interval, keep, caller.name());
        return request;
    }

    Json remove(Json request, Caller caller) {
        store.namespace().schedules().remove(request.text("bucket"));
        return request;
    }

    Json list(Json request, JsonLines lines, Guard guard) {
        List<Schedule> schedules = store.namespace().schedules().list().stream()
                .filter(schedule -> guard.may(Need.bucket("tarn:ListSchedules", schedule.getBucket())))
                .toList();
        for (Schedule schedule : schedules) {
            lines.send(Json.line("schedule")
                    .put("bucket", schedule.getBucket())
                    .put("everySeconds", schedule.getIntervalMillis() / 1000)
                    .put("keep", schedule.getKeep())
                    .put("creator", schedule.getCreator())
                    .put("due", Times.of(Math.max(schedule.getDueMillis(), System.currentTimeMillis()))));
        }
        return new Json().put("schedules", schedules.size());
    }
}
