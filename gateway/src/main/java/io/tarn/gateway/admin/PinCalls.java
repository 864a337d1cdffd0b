package io.tarn.gateway.admin;

import io.tarn.gateway.access.Guard;
import io.tarn.gateway.access.Need;
import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.metadata.proto.Act;
import io.tarn.metadata.proto.Pin;
import io.tarn.objects.ObjectStore;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/** Pins, and their history. */
record PinCalls(ObjectStore store) {
    Json pin(Json request, Caller caller) {
        Instant until = request.has("until") ? Times.parse(request.text("until")) : null;
        return describe(store.namespace()
                .pins()
                .pin(SnapshotCalls.snapshotName(request), caller.name(), request.text("reason"), until));
    }

    Json release(Json request, Caller caller) {
        String snapshot = SnapshotCalls.snapshotName(request);
        long id = request.has("pin") ? request.number("pin") : onlyPin(snapshot);
        return describe(store.namespace().pins().release(snapshot, id, caller.name(), request.text("reason")));
    }

    private long onlyPin(String snapshot) {
        store.namespace().snapshots().get(snapshot);
        List<Long> ids = standing(store, snapshot).map(Pin::getId).toList();
        if (ids.size() != 1) {
            throw S3Error.InvalidArgument.because(
                    snapshot + (ids.isEmpty() ? " is not pinned." : " has the pins " + ids + ". Name one with --pin."));
        }
        return ids.getFirst();
    }

    Json list(Json request, JsonLines lines, Guard guard) {
        String name = request.text("name", "");
        List<Pin> pins = store.namespace().pins().history(name).stream()
                .filter(pin -> guard.may(Need.bucket("tarn:ListPins", pin.getSnapshot())))
                .toList();
        if (pins.isEmpty() && !name.isEmpty()) {
            // History outlives its snapshot, so only now can a name be called unknown.
            store.namespace().buckets().get(name);
        }
        pins.forEach(pin -> lines.send(Json.line("pin").putAll(describe(pin))));
        return new Json().put("pins", pins.size());
    }

    static Stream<Pin> standing(ObjectStore store, String name) {
        return store.namespace().pins().history(name).stream().filter(pin -> !pin.hasReleased());
    }

    static Json describe(Pin pin) {
        return new Json()
                .put("pin", pin.getId())
                .put("snapshot", pin.getSnapshot())
                .put("snapshotId", pin.getSnapshotId())
                .put("pinned", describe(pin.getPinned()))
                .put("until", pin.getUntilMillis() == 0 ? null : Instant.ofEpochMilli(pin.getUntilMillis()))
                .put("released", pin.hasReleased() ? describe(pin.getReleased()) : null);
    }

    private static Json describe(Act act) {
        return new Json()
                .put("by", act.getBy())
                .put("at", Times.of(act.getAtMillis()))
                .put("reason", act.getReason());
    }
}
