package io.tarn.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cluster.Key;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Act;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Pin;
import io.tarn.metadata.proto.Snapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Pins: holds that keep a snapshot from being deleted. Their records are never removed. */
public final class Pins {
    // As S3's Object Lock. A slip of the keyboard could never be undone.
    private static final Duration LONGEST = Duration.ofDays(36_525);

    private final Log log;

    Pins(Log log) {
        this.log = log;
    }

    /** With {@code until}, nobody can release it before then. After then it still stands until it is released. */
    public Pin pin(String snapshot, String by, String reason, @Nullable Instant until) {
        Pin.Builder pin = Pin.newBuilder().setSnapshot(snapshot).setPinned(act(by, reason));
        if (until != null) {
            // Dates out of range are kept out of range, but off zero and within a long.
            pin.setUntilMillis(
                    Math.clamp(until.getEpochSecond(), 1, Long.MAX_VALUE / 2000) * 1000 + until.getNano() / 1_000_000);
        }
        return log.submit(Command.newBuilder().setPin(pin)).getPin();
    }

    public Pin release(String snapshot, long id, String by, String reason) {
        return log.submit(Command.newBuilder()
                        .setReleasePin(
                                Pin.newBuilder().setSnapshot(snapshot).setId(id).setReleased(act(by, reason))))
                .getPin();
    }

    /** Every pin there has been on a snapshot of this name, or on those of a bucket, or for "" on any. Oldest first. */
    public List<Pin> history(String name) {
        byte[] prefix = Names.isSnapshot(name)
                ? of(name).bytes()
                : Table.PIN.row(name.isEmpty() ? "" : name + Names.SNAPSHOT_MARK);
        List<Pin> pins = log.read(view -> Records.under(view, prefix, Pin.parser()));
        pins.sort(Comparator.comparingLong(Pin::getId));
        return pins;
    }

    static Pin pin(Transaction tx, Pin wanted) {
        Snapshot snapshot = Snapshots.require(tx, wanted.getSnapshot());
        long until = wanted.getUntilMillis();
        if (until != 0 && (until <= tx.timeMillis() || until > tx.timeMillis() + LONGEST.toMillis())) {
            throw new StoreException(
                    Reason.INVALID_ARGUMENT, "A pin's date must be in the future, and at most 100 years ahead.");
        }
        return save(
                tx,
                wanted.toBuilder()
                        .setId(Table.PIN.nextId(tx))
                        .setSnapshotId(snapshot.getId())
                        .setPinned(now(tx, wanted.getPinned())));
    }

    static Pin release(Transaction tx, Pin wanted) {
        Snapshots.require(tx, wanted.getSnapshot());
        Pin pin = tx.get(of(wanted.getSnapshot()).number(wanted.getId()).bytes(), Pin.parser());
        if (pin == null || pin.hasReleased()) {
            throw new StoreException(
                    Reason.INVALID_ARGUMENT, wanted.getSnapshot() + " has no standing pin " + wanted.getId() + ".");
        }
        if (tx.timeMillis() < pin.getUntilMillis()) {
            throw new StoreException(
                    Reason.PROTECTED,
                    "Nobody can release pin " + pin.getId() + " before " + Instant.ofEpochMilli(pin.getUntilMillis())
                            + ".");
        }
        return save(tx, pin.toBuilder().setReleased(now(tx, wanted.getReleased())));
    }

    static List<Pin> standing(View view, String snapshot) {
        return Records.under(view, of(snapshot).bytes(), Pin.parser()).stream()
                .filter(pin -> !pin.hasReleased())
                .toList();
    }

    private static Act.Builder act(String by, String reason) {
        if (reason.isBlank()) {
            throw new StoreException(Reason.INVALID_ARGUMENT, "Pinning and releasing each need a reason.");
        }
        Names.checkText("reason", reason);
        return Act.newBuilder().setBy(by).setReason(reason);
    }

    private static Act.Builder now(Transaction tx, Act act) {
        return act.toBuilder().setAtMillis(tx.timeMillis());
    }

    private static Pin save(Transaction tx, Pin.Builder pin) {
        tx.put(of(pin.getSnapshot()).number(pin.getId()).bytes(), pin.build());
        return pin.build();
    }

    private static Key of(String snapshot) {
        return Table.PIN.key().text(snapshot.getBytes(UTF_8));
    }
}
