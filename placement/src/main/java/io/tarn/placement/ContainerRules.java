package io.tarn.placement;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.tarn.cluster.Key;
import io.tarn.cluster.Rules;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.placement.stored.Command;
import io.tarn.placement.stored.ContainerRecord;
import io.tarn.placement.stored.Totals;
import java.util.Optional;

/**
 * The container manager's state machine.
 *
 * <pre>
 * container   id -> ContainerRecord
 * unfinished  id -> nothing, while the container awaits re-encoding or deletion: all that start-up reads
 * totals         -> Totals
 * </pre>
 */
final class ContainerRules implements Rules {
    static final int CONTAINERS = 1;
    static final int UNFINISHED = 2;
    private static final int TOTALS = 3;
    private static final int VERSION = 1;

    static Optional<ContainerState> find(View view, long container) {
        return Optional.ofNullable(view.get(key(CONTAINERS, container), ContainerRecord.parser()))
                .map(ContainerState::new);
    }

    static Totals totals(View view) {
        Totals totals = view.get(Key.in(TOTALS).bytes(), Totals.parser());
        if (totals == null) return Totals.newBuilder().setVersion(VERSION).build();
        if (totals.getVersion() != VERSION) {
            throw new IllegalStateException(
                    "the container records have format version %d, but this release reads version %d"
                            .formatted(totals.getVersion(), VERSION));
        }
        return totals;
    }

    static byte[] key(int table, long container) {
        return Key.in(table).number(container).bytes();
    }

    /** Returns the container's record afterwards, or nothing if it has none. */
    @Override
    public ByteString apply(Transaction tx, ByteString bytes) throws InvalidProtocolBufferException {
        Command command = Command.parseFrom(bytes);
        ContainerState before = find(tx, command.getContainer()).orElse(null);
        if (before == null && !command.hasPlace()) return ByteString.EMPTY;
        ContainerRecord after = before == null ? placed(command) : changed(before, command);

        Totals.Builder totals = totals(tx).toBuilder();
        if (before != null) count(totals, before, -1);
        ContainerState state = new ContainerState(after);
        boolean gone = !after.hasLayout() && !state.hasSpareFiles();
        if (gone) {
            tx.delete(key(CONTAINERS, state.id()));
        } else {
            tx.put(key(CONTAINERS, state.id()), after);
            count(totals, state, 1);
        }
        if (state.awaitsReencoding() || state.awaitsDrop() || state.hasSpareFiles())
            tx.put(key(UNFINISHED, state.id()), new byte[0]);
        else tx.delete(key(UNFINISHED, state.id()));
        tx.put(Key.in(TOTALS).bytes(), totals.build());
        return gone ? ByteString.EMPTY : after.toByteString();
    }

    private static ContainerRecord placed(Command command) {
        return ContainerRecord.newBuilder()
                .setId(command.getContainer())
                .setLayout(command.getPlace().getLayout())
                .setWantedData(command.getPlace().getWantedData())
                .build();
    }

    private static ContainerRecord changed(ContainerState state, Command command) {
        ContainerRecord.Builder record = state.stored().toBuilder();
        switch (command.getChangeCase()) {
            // Appending from offset 0 again would overwrite what is there.
            case PLACE ->
                throw new StoreException(Reason.INTERNAL, "Container id " + state.id() + " was handed out twice");
            case SEAL_AT_LENGTH -> {
                if (!state.isSealed()) record.setLength(command.getSealAtLength());
            }
            case RETIRE -> record.setRetired(true);
            case STAGE -> {
                if (state.awaitsReencoding() && command.getStage().getGeneration() > record.getLastGeneration()) {
                    discardStaged(record)
                            .setStaged(command.getStage())
                            .setLastGeneration(command.getStage().getGeneration());
                }
            }
            case SWITCH_TO_GENERATION -> {
                if (record.hasStaged() && record.getStaged().getGeneration() == command.getSwitchToGeneration()) {
                    record.addDiscarded(record.getLayout())
                            .setLayout(record.getStaged())
                            .clearStaged();
                }
            }
            case DISCARD_STAGED -> discardStaged(record);
            case DROP -> {
                if (state.awaitsDrop())
                    discardStaged(record).addDiscarded(record.getLayout()).clearLayout();
            }
            case FORGET_GENERATION ->
                record.clearDiscarded()
                        .addAllDiscarded(state.stored().getDiscardedList().stream()
                                .filter(layout -> layout.getGeneration() != command.getForgetGeneration())
                                .toList());
            case CHANGE_NOT_SET -> throw new IllegalStateException("a container command from an unknown version");
        }
        return record.build();
    }

    private static ContainerRecord.Builder discardStaged(ContainerRecord.Builder record) {
        return record.hasStaged() ? record.addDiscarded(record.getStaged()).clearStaged() : record;
    }

    private static void count(Totals.Builder totals, ContainerState state, int sign) {
        totals.setContainers(totals.getContainers() + sign)
                .setAwaitingReencoding(totals.getAwaitingReencoding() + (state.awaitsReencoding() ? sign : 0))
                .setSealedBytesOnDisk(totals.getSealedBytesOnDisk() + sign * state.bytesOnDisk());
    }
}
