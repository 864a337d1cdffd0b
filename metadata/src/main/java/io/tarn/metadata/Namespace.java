package io.tarn.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.tarn.cluster.ReplicatedDb;
import io.tarn.cluster.Transaction;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Result;
import java.io.IOException;
import java.nio.file.Path;
import java.util.UUID;

/**
 * The namespace manager. Every call blocks, is atomic, and sees all calls that returned before it began. Refusals are
 * {@link io.tarn.cluster.StoreException}s.
 */
public final class Namespace implements AutoCloseable {
    private final Log log;

    private Namespace(Log log) {
        this.log = log;
    }

    public static Namespace open(Path dir) throws IOException {
        return new Namespace(new Log(ReplicatedDb.open(dir, Namespace::apply)));
    }

    /** Tells this store's disks from another's. */
    public UUID storeId() {
        byte[] known = log.read(view -> view.get(Table.IDENTITY.all()));
        if (known != null) {
            return UUID.fromString(new String(known, UTF_8));
        }
        log.submit(Command.newBuilder().setIdentify(UUID.randomUUID().toString()));
        return storeId();
    }

    public Buckets buckets() {
        return new Buckets(log);
    }

    public Keys keys() {
        return new Keys(log);
    }

    public Uploads uploads() {
        return new Uploads(log);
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

    public Chores chores() {
        return new Chores(log);
    }

    private static ByteString apply(Transaction tx, ByteString bytes) throws InvalidProtocolBufferException {
        Command command = Command.parseFrom(bytes);
        Result.Builder result = Result.newBuilder();
        switch (command.getKindCase()) {
            case IDENTIFY -> identify(tx, command.getIdentify());
            case CREATE_BUCKET -> Buckets.create(tx, command.getCreateBucket());
            case DELETE_BUCKET -> Buckets.delete(tx, command.getDeleteBucket());
            case PUT -> Keys.put(tx, command.getPut());
            case COPY -> result.setObject(Keys.copy(tx, command.getCopy()));
            case DELETE -> result.setPositions(Keys.delete(tx, command.getDelete()));
            case START_UPLOAD -> result.setText(Uploads.start(tx, command.getStartUpload()));
            case PUT_PART -> Uploads.putPart(tx, command.getPutPart());
            case COMPLETE_UPLOAD -> result.setObject(Uploads.complete(tx, command.getCompleteUpload()));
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
            // An Error stops the server: skipping an acknowledged command would lose it.
            case KIND_NOT_SET -> throw new LinkageError("the metadata log holds a command from a newer Tarn");
        }
        return result.build().toByteString();
    }

    private static void identify(Transaction tx, String id) {
        if (tx.get(Table.IDENTITY.all()) == null) {
            tx.put(Table.IDENTITY.all(), id.getBytes(UTF_8));
        }
    }

    @Override
    public void close() {
        log.db().close();
    }
}
