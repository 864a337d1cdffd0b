package io.tarn.objects.crypto;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Documents;
import io.tarn.metadata.Namespace;
import io.tarn.objects.Formats;
import io.tarn.objects.proto.StoreKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the store's key, the only thing that a master key wraps. So a rotation changes one record, and processes that
 * are running, which hold the store's key, never notice it.
 *
 * <p>A master key is on disk before the record needs it, and leaves the disk only after the record has stopped needing
 * it. Whichever step a crash cuts short, some key in the file opens the record.
 */
final class StoreKeyKeeper {
    private static final Logger LOG = LoggerFactory.getLogger(StoreKeyKeeper.class);
    private static final String KIND = Keyring.STORE_KEY_KIND;
    private static final String NAME = Keyring.STORE_KEY_NAME;
    private static final String PURPOSE = "store key";

    private final Namespace namespace;
    private final MasterKeys source;

    StoreKeyKeeper(Namespace namespace, MasterKeys source) {
        this.namespace = namespace;
        this.source = source;
    }

    /** Unwraps the store's key, or makes it if the store has none yet. */
    Secret open() throws IOException {
        while (true) {
            ByteString record = record();
            try {
                return record == null ? create() : open(record);
            } catch (StoreException e) {
                // Another node was first.
                if (e.reason() != Reason.CONFLICT) {
                    throw e;
                }
            }
        }
    }

    private Secret create() throws IOException {
        MasterKey master = givenKeys().stream().findFirst().orElseGet(MasterKey::random);
        if (isInFolders()) {
            addToFolders(master);
        }
        Secret storeKey = Secret.random();
        replace(null, StoreKey.newBuilder(), storeKey, master);
        return storeKey;
    }

    private Secret open(ByteString record) throws IOException {
        StoreKey stored = parse(record);
        List<MasterKey> given = givenKeys();
        for (MasterKey master : given) {
            Secret storeKey = unwrap(stored, master);
            if (storeKey != null) {
                if (isInFolders()) {
                    restoreCopies(master);
                }
                return storeKey;
            }
        }
        for (MasterKey earlier : earlierKeys()) {
            Secret storeKey = unwrap(stored, earlier);
            if (storeKey != null) {
                if (source.file() == null) {
                    replace(record, stored.toBuilder(), storeKey, given.getFirst());
                } else {
                    LOG.warn("The master key still comes from TARN_CLUSTER_SECRET: run 'tarn key rotate'");
                }
                return storeKey;
            }
        }
        throw new IOException("this store needs the master key %s, which is not in %s%s"
                .formatted(
                        String.join(" or ", idsIn(stored)),
                        source,
                        source.file() == null ? ": restore it, or name its file with --master-key-file" : ""));
    }

    /** Returns the ID of the new master key. */
    synchronized String rotate(Secret storeKey, Runnable beforeOldKeyGoes) throws IOException {
        ByteString record = record();
        List<String> present = idsIn(parse(record));
        if (source.file() == null && !isInFolders()) {
            throw new StoreException(
                    Reason.INVALID_ARGUMENT,
                    "The master key comes from TARN_CLUSTER_SECRET. Restart each node with --master-key-file first.");
        }
        MasterKey next = isInFolders() ? MasterKey.random() : givenKeys().getFirst();
        if (present.equals(List.of(next.id))) {
            throw new StoreException(
                    Reason.INVALID_ARGUMENT,
                    "The first key in " + source + " is the master key already. Put a new one above it, on each node.");
        }
        if (isInFolders()) {
            addToFolders(next);
        }
        replace(record, StoreKey.newBuilder(), storeKey, next);
        beforeOldKeyGoes.run();
        if (isInFolders()) {
            dropAllBut(next);
        }
        return next.id;
    }

    /** The rotation is done. To report a failure now would have its caller trust a backup of the old key. */
    private void dropAllBut(MasterKey master) {
        for (Path file : source.folderFiles()) {
            try {
                MasterKey.write(file, List.of(master));
            } catch (IOException e) {
                LOG.warn("The old master key stays in {}, beside the new one: {}", file, e.toString());
            }
        }
    }

    /** Any of these opens the store. */
    List<String> masterKeyIds() {
        return idsIn(parse(record()));
    }

    private boolean isInFolders() {
        return source.file() == null && source.clusterSecret() == null;
    }

    private List<MasterKey> givenKeys() throws IOException {
        if (source.file() != null) {
            return MasterKey.read(source.file());
        }
        return isInFolders() ? folderKeys() : secretKey();
    }

    /** From where the key was before: a cluster's secret before it got a file, a server's folder before a cluster. */
    private List<MasterKey> earlierKeys() throws IOException {
        if (source.file() != null) {
            return secretKey();
        }
        return isInFolders() ? List.of() : folderKeys();
    }

    private List<MasterKey> secretKey() {
        String secret = source.clusterSecret();
        return secret == null ? List.of() : List.of(MasterKey.derive(secret, namespace.storeId()));
    }

    /** One readable copy is enough. */
    private List<MasterKey> folderKeys() throws IOException {
        List<MasterKey> keys = new ArrayList<>();
        IOException failure = null;
        for (Path file : source.folderFiles()) {
            try {
                keys.addAll(keysIn(file));
            } catch (IOException e) {
                failure = e;
            }
        }
        if (keys.isEmpty() && failure != null) {
            throw failure;
        }
        return keys;
    }

    private void addToFolders(MasterKey master) throws IOException {
        for (Path file : source.folderFiles()) {
            add(file, master);
        }
    }

    /** For a disk that is new, or was away during a rotation. */
    private void restoreCopies(MasterKey master) {
        for (Path file : source.folderFiles()) {
            try {
                add(file, master);
            } catch (IOException e) {
                LOG.warn("No copy of the master key is kept in {}: {}", file, e.getMessage());
            }
        }
    }

    private static void add(Path file, MasterKey master) throws IOException {
        List<MasterKey> present = keysIn(file);
        if (present.stream().noneMatch(key -> key.id.equals(master.id))) {
            MasterKey.write(
                    file, Stream.concat(Stream.of(master), present.stream()).toList());
        }
    }

    private static List<MasterKey> keysIn(Path file) throws IOException {
        return Files.notExists(file) ? List.of() : MasterKey.read(file);
    }

    private @Nullable ByteString record() {
        return namespace.documents().get(KIND, NAME);
    }

    private void replace(@Nullable ByteString record, StoreKey.Builder next, Secret storeKey, MasterKey master) {
        next.setVersion(Formats.VERSION)
                .addCopies(StoreKey.Copy.newBuilder()
                        .setMasterId(master.id)
                        .setWrappedKey(master.secret.wrap(PURPOSE, storeKey.bytes())));
        namespace
                .documents()
                .change(List.of(
                        new Documents.Change(KIND, NAME, record, next.build().toByteString())));
    }

    private static @Nullable Secret unwrap(StoreKey stored, MasterKey master) {
        for (StoreKey.Copy copy : stored.getCopiesList()) {
            if (copy.getMasterId().equals(master.id)) {
                return new Secret(master.secret.unwrapOwn(PURPOSE, copy.getWrappedKey(), "The store's key"));
            }
        }
        return null;
    }

    private static StoreKey parse(@Nullable ByteString record) {
        return Formats.parse(
                StoreKey.parser(), Objects.requireNonNull(record), StoreKey::getVersion, "The store's key");
    }

    private static List<String> idsIn(StoreKey stored) {
        return stored.getCopiesList().stream().map(StoreKey.Copy::getMasterId).toList();
    }
}
