package io.tarn.placement;

import com.google.protobuf.ByteString;
import com.google.protobuf.Empty;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageLite;
import io.tarn.cluster.Rules;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.Transaction;
import io.tarn.placement.stored.Command;
import io.tarn.placement.stored.Commands;
import io.tarn.placement.stored.ContainerRecord;
import io.tarn.placement.stored.Damage;
import io.tarn.placement.stored.Garbage;
import io.tarn.placement.stored.LayoutRecord;
import io.tarn.placement.stored.Service;
import io.tarn.placement.stored.Totals;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The container manager's state machine. Safety rests here, and not on there being one planner or one worker:
 *
 * <ul>
 *   <li>Each attempt at new files gets a generation of its own, so no file name is ever used twice.
 *   <li>Only the latest attempt, made for the present layout, can replace that layout, and then as a whole.
 *   <li>A file becomes garbage only when no layout names it, and so stays garbage for ever. However late a deletion
 *       arrives, it hits nothing that is in use.
 * </ul>
 */
final class ContainerRules implements Rules {
    /** Returns the record that the last command changed, or nothing if there is none. */
    @Override
    public ByteString apply(Transaction tx, ByteString bytes) throws InvalidProtocolBufferException {
        Totals.Builder totals = Tables.totals(tx).toBuilder();
        NodeRules nodes = new NodeRules(tx, totals);
        MessageLite result = Empty.getDefaultInstance();
        for (Command command : Commands.parseFrom(bytes).getCommandsList()) {
            result = switch (command.getChangeCase()) {
                case REGISTER -> nodes.register(command.getRegister());
                case SET_SERVICE -> nodes.setService(command.getSetService());
                case DELETED -> nodes.deleted(command.getDeleted());
                case SCRUBBED -> nodes.scrubbed(command.getScrubbed());
                case SET_POLICY -> nodes.setPolicy(command.getSetPolicy());
                default -> new Change(tx, totals, nodes, command.getContainer()).apply(command);
            };
        }
        tx.put(Tables.key(Tables.TOTALS), totals.build());
        return result.toByteString();
    }

    private static final class Change {
        private final Transaction tx;
        private final Totals.Builder totals;
        private final NodeRules nodes;
        private final long id;
        private final @Nullable ContainerState before;

        /** Has no layout if there is no such container. */
        private final ContainerRecord.Builder record;

        private long number;

        Change(Transaction tx, Totals.Builder totals, NodeRules nodes, long id) {
            this.tx = tx;
            this.totals = totals;
            this.nodes = nodes;
            this.id = id;
            before = Tables.container(tx, id).orElse(null);
            record = before == null ? ContainerRecord.newBuilder() : before.stored().toBuilder();
        }

        ContainerRecord apply(Command command) {
            switch (command.getChangeCase()) {
                case PLACE -> {
                    // Appending from offset 0 again would overwrite what is there.
                    if (before != null)
                        throw new StoreException(Reason.INTERNAL, "Container id " + id + " was handed out twice");
                    // Its writer's lease ended first, and nobody would seal or retire it again.
                    boolean ended = Arrays.equals(tx.get(Tables.unplacedKey(id)), Tables.key(Tables.CONTAINERS, id));
                    if (!ended) record.mergeFrom(command.getPlace()).setId(id);
                }
                case SEAL_AT_LENGTH -> {
                    if (!record.hasLength()) {
                        record.setLength(command.getSealAtLength())
                                .setArrivedMillis(tx.timeMillis())
                                .setUsedMillis(tx.timeMillis());
                    }
                }
                case RETIRE -> {
                    if (before == null) tx.put(Tables.unplacedKey(id), Tables.key(Tables.CONTAINERS, id));
                    else record.setRetired(true);
                }
                case STAGE -> stage(command.getStage());
                case FINISH -> finish(command.getFinish());
                case SUSPECT -> suspect(command.getSuspect());
                case DROP -> drop();
                case RETIER -> retier(command.getRetier());
                default -> throw new IllegalStateException("a container command from an unknown version");
            }
            return save();
        }

        private boolean isAt(int generation) {
            return before != null && before.layout().generation() == generation;
        }

        private void stage(Command.Stage stage) {
            if (!isAt(stage.getExpectedGeneration()) || !record.hasLength())
                throw new StoreException(Reason.CONFLICT, "Container " + id + " has changed since the plan was made");
            unstage();
            record.setLastGeneration(record.getLastGeneration() + 1);
            LayoutRecord.Builder staged = stage.getLayout().toBuilder();
            for (int shard : Shards.in(stage.getFreshShards()))
                staged.setGenerations(shard, record.getLastGeneration());
            record.setStaged(staged);
            if (!freshNodesAreInService())
                throw new StoreException(Reason.CONFLICT, "A node chosen for container " + id + " has left service");
        }

        private boolean freshNodesAreInService() {
            LayoutRecord staged = record.getStaged();
            return IntStream.range(0, staged.getNodesCount())
                    .filter(shard -> staged.getGenerations(shard) == record.getLastGeneration())
                    .allMatch(shard -> Tables.node(tx, staged.getNodes(shard)).getService() == Service.IN_SERVICE);
        }

        private void finish(Command.Finish finish) {
            Damage damage = record.getDamage();
            if (finish.hasDamage()
                    && isAt(finish.getExpectedGeneration())
                    && finish.getDamage().getReports() == damage.getReports()) record.setDamage(finish.getDamage());
            if (!record.hasStaged() || !record.getStaged().equals(finish.getLayout())) {
                // A late worker may have made files again that were deleted already.
                discard(finish.getLayout(), true);
            } else if (finish.getWhole() && freshNodesAreInService()) {
                switchLayout();
            } else {
                unstage();
            }
        }

        private void switchLayout() {
            LayoutRecord old = record.getLayout();
            LayoutRecord staged = record.getStaged();
            int kept = 0;
            for (int shard = 0; shard < staged.getNodesCount(); shard++) {
                if (staged.getGenerations(shard) != record.getLastGeneration()) kept |= 1 << shard;
            }
            Damage damage = record.getDamage();
            if (kept == 0) record.setDamage(Damage.newBuilder().setReports(damage.getReports()));
            else record.setDamage(damage.toBuilder().setShards(damage.getShards() & kept));
            record.setLayout(staged).clearStaged();
            discard(old, true);
        }

        private void unstage() {
            if (!record.hasStaged()) return;
            LayoutRecord staged = record.getStaged();
            record.clearStaged();
            discard(staged, false);
        }

        private void suspect(Command.Suspect suspect) {
            if (before == null) return;
            Damage.Builder damage = record.getDamage().toBuilder();
            if (suspect.hasShard()) {
                List<Integer> generations = record.getLayout().getGenerationsList();
                int shard = suspect.getShard();
                if (shard >= generations.size() || generations.get(shard) != suspect.getGeneration()) return;
                damage.setShards(damage.getShards() | 1 << shard);
            } else {
                // Every read of a bad page says so again, and must not keep a repair from ending.
                if (!isAt(suspect.getGeneration()) || before.isDamaged()) return;
                damage.setAnywhere(true);
            }
            record.setDamage(damage.setReports(damage.getReports() + 1).setGivenUp(false));
        }

        private void retier(Command.Retier retier) {
            if (record.getTier() != retier.getTier())
                record.setTier(retier.getTier()).setArrivedMillis(tx.timeMillis());
            record.setUsedMillis(Math.max(record.getUsedMillis(), retier.getUsedMillis()));
        }

        private void drop() {
            if (!record.getRetired()) return;
            unstage();
            LayoutRecord layout = record.getLayout();
            record.clearLayout();
            discard(layout, false);
        }

        /** Makes garbage of the layout's files, but for those that the container uses. */
        private void discard(LayoutRecord files, boolean withGrace) {
            Layout layout = ContainerState.layout(id, files);
            ContainerState now = record.hasLayout() ? new ContainerState(record.build()) : null;
            for (int shard = 0; shard < layout.shards(); shard++) {
                int node = layout.nodes().get(shard);
                if (now != null && now.expects(node, layout.shard(shard))) continue;
                nodes.discard(Garbage.newBuilder()
                        .setNode(node)
                        .setChange(withGrace ? journal() : 0)
                        .setContainer(id)
                        .setGeneration(layout.generations().get(shard))
                        .setIndex(shard)
                        .setBytes(layout.shardBytes(record.getLength()))
                        .build());
            }
        }

        private ContainerRecord save() {
            ContainerState after = record.hasLayout() ? new ContainerState(record.build()) : null;
            if (!Objects.equals(before, after)) {
                if (after == null) tx.delete(Tables.key(Tables.CONTAINERS, id));
                else tx.put(Tables.key(Tables.CONTAINERS, id), after.stored());
                nodes.recount(id, before, after);
                journal();
            }
            return after == null ? ContainerRecord.getDefaultInstance() : after.stored();
        }

        /** Gives this change a number, once, and returns it. */
        private long journal() {
            if (number == 0) {
                number = totals.setLastChange(totals.getLastChange() + 1).getLastChange();
                tx.put(Tables.key(Tables.JOURNAL, number % Tables.JOURNAL_ROWS), Tables.key(Tables.CONTAINERS, id));
            }
            return number;
        }
    }
}
