package io.tarn.metadata;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.tarn.cluster.Group;
import io.tarn.cluster.ReplicatedDb;
import io.tarn.cluster.Transaction;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Result;
import java.io.IOException;
import java.time.InstantSource;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * The namespace manager. Every call blocks, is atomic, and sees all calls that returned before it began. Refusals are
 * {@link io.tarn.cluster.StoreException}s.
 */
public final class Namespace implements AutoCloseable {
    final Log log;
    private final PartLists partLists = new PartLists();
    private final BucketSettings settings = new BucketSettings();

    private Namespace(Log log) {
        this.log = log;
    }

    /** Returns without waiting for other hosts. */
    public static Namespace open(Group group) throws IOException {
        ReplicatedDb db = ReplicatedDb.open(group, Namespace::apply);
        db.allowAnnouncedReads();
        return new Namespace(new Log(db));
    }

    public void awaitReady() throws IOException {
        log.db().awaitReady();
    }

    /** Whether background work that needs doing only once should run in this process. */
    public boolean leads() {
        return log.db().leads();
    }

    public ReplicatedDb db() {
        return log.db();
    }

    /** Tells this store's disks from another's. */
    public UUID storeId() {
        ByteString id = constant(
                "store-id", () -> ByteString.copyFromUtf8(UUID.randomUUID().toString()));
        return UUID.fromString(id.toStringUtf8());
    }

    /** A value that is chosen on first use, and then never changes. */
    public ByteString constant(String name, Supplier<ByteString> choose) {
        byte[] known = log.read(view -> view.get(Table.CONSTANT.row(name)));
        if (known != null) {
            return ByteString.copyFrom(known);
        }
        log.submit(Command.newBuilder()
                .setSetOnce(Command.Constant.newBuilder().setName(name).setValue(choose.get())));
        return constant(name, choose);
    }

    /** Why the log has stopped, if it has. */
    public Optional<String> failure() {
        return log.db().failure().map(cause -> "The namespace manager's log has stopped: " + cause);
    }

    public Buckets buckets() {
        return new Buckets(log, settings);
    }

    public Documents documents() {
        return new Documents(log);
    }

    public Keys keys() {
        return new Keys(log, partLists);
    }

    public Uploads uploads() {
        return new Uploads(log);
    }

    public Quotas quotas() {
        return new Quotas(log);
    }

    public Snapshots snapshots() {
        return new Snapshots(log);
    }

    public Clones clones() {
        return new Clones(log);
    }

    public Pins pins() {
        return new Pins(log);
    }

    public Schedules schedules() {
        return new Schedules(log);
    }

    public Diffs diffs() {
        return new Diffs(log);
    }

    public Lineage lineage() {
        return new Lineage(log);
    }

    public Blobs blobs() {
        return new Blobs(log);
    }

    public Containers containers() {
        return new Containers(log);
    }

    public Leases leases() {
        return new Leases(log);
    }

    /** A new one each time: it remembers how far it has got. */
    public LifecyclePass lifecyclePass(InstantSource clock) {
        return new LifecyclePass(buckets(), keys(), uploads(), clock);
    }

    public Chores chores() {
        return new Chores(log);
    }

    private static ByteString apply(Transaction tx, ByteString bytes) throws InvalidProtocolBufferException {
        Command command = Command.parseFrom(bytes);
        Result.Builder result = Result.newBuilder();
        switch (command.getKindCase()) {
            case SET_ONCE -> setOnce(tx, command.getSetOnce());
            case CREATE_BUCKET -> Buckets.create(tx, command.getCreateBucket());
            case DELETE_BUCKET -> Buckets.delete(tx, command.getDeleteBucket());
            case CONFIGURE -> Buckets.configure(tx, command.getConfigure());
            case CHANGE_DOCUMENTS -> Documents.change(tx, command.getChangeDocuments());
            case PUT ->
                Quotas.within(tx, command.getPut().getBucket(), () -> result.setObject(Keys.put(tx, command.getPut())));
            case AMEND -> result.setObject(Keys.amend(tx, command.getAmend()));
            case EXPIRE -> Deletions.expire(tx, command.getExpire());
            case COPY ->
                Quotas.within(
                        tx,
                        command.getCopy().getTo().getBucket(),
                        () -> result.setObject(Keys.copy(tx, command.getCopy())));
            case DELETE -> result.setOutcomes(Deletions.delete(tx, command.getDelete()));
            case START_UPLOAD -> result.setText(Uploads.start(tx, command.getStartUpload()));
            case PUT_PART -> Uploads.putPart(tx, command.getPutPart());
            case COMPLETE_UPLOAD ->
                Quotas.within(
                        tx,
                        command.getCompleteUpload().getUpload().getBucket(),
                        () -> result.setObject(Uploads.complete(tx, command.getCompleteUpload())));
            case ABORT_UPLOAD -> Uploads.abort(tx, command.getAbortUpload());
            case TAKE_LEASE -> result.setId(Leases.take(tx, command.getTakeLease()));
            case RENEW_LEASE -> Leases.renew(tx, command.getRenewLease());
            case EXPIRE_LEASES -> Leases.expire(tx, command.getExpireLeases());
            case OPEN_CONTAINER -> result.setId(Containers.open(tx, command.getOpenContainer()));
            case SEAL ->
                Containers.seal(
                        tx, command.getSeal().getContainer(), command.getSeal().getLength());
            case MOVE -> Blobs.move(tx, command.getMove());
            case ACKNOWLEDGE -> Containers.acknowledge(tx, command.getAcknowledge());
            case RUN_CHORES -> Chores.run(tx, command.getRunChores());
            case CREATE_SNAPSHOT -> result.setSnapshot(Snapshots.create(tx, command.getCreateSnapshot().toBuilder()));
            case DELETE_SNAPSHOT -> Snapshots.delete(tx, command.getDeleteSnapshot());
            case CLONE -> Clones.create(tx, command.getClone());
            case RESTORE ->
                Quotas.within(
                        tx,
                        command.getRestore().getBucket(),
                        () -> result.mergeFrom(Clones.restore(tx, command.getRestore())));
            case FLATTEN -> Flattening.begin(tx, command.getFlatten());
            case PIN -> result.setPin(Pins.pin(tx, command.getPin()));
            case RELEASE_PIN -> result.setPin(Pins.release(tx, command.getReleasePin()));
            case SET_SCHEDULE -> Schedules.set(tx, command.getSetSchedule());
            case REMOVE_SCHEDULE -> Schedules.remove(tx, command.getRemoveSchedule());
            case RUN_SCHEDULE -> Schedules.run(tx, command.getRunSchedule());
            case RECORD_DIGESTS -> Blobs.recordDigests(tx, command.getRecordDigests());
            // An Error stops the server: skipping an acknowledged command would lose it.
            case KIND_NOT_SET -> throw new LinkageError("the metadata log holds a command from a newer Tarn");
        }
        return result.build().toByteString();
    }

    private static void setOnce(Transaction tx, Command.Constant constant) {
        byte[] key = Table.CONSTANT.row(constant.getName());
        if (tx.get(key) == null) {
            tx.put(key, constant.getValue().toByteArray());
        }
    }

    @Override
    public void close() {
        log.db().close();
    }
}
