package io.tarn.objects.backup;

import com.google.protobuf.ByteString;
import io.tarn.cluster.View;
import io.tarn.metadata.Namespace;
import io.tarn.objects.crypto.Keyring;
import io.tarn.objects.proto.BackupHeader;
import io.tarn.placement.Safekeeping;
import io.tarn.placement.wire.ManagerState;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Writes both managers out while they run. The order makes the two agree:
 *
 * <ol>
 *   <li>The container manager's last change is noted. Only what was given up by then is deleted on this backup's word.
 *   <li>One moment of the namespace is written, outbox and leases included.
 *   <li>A later moment of the container manager is written. It has every container that the first names, as each is
 *       placed before it is written to, and none is dropped meanwhile.
 * </ol>
 */
record Dumper(Namespace namespace, Safekeeping safekeeping) {
    ByteString storeKey() {
        return Objects.requireNonNull(namespace.documents().get(Keyring.STORE_KEY_KIND, Keyring.STORE_KEY_NAME));
    }

    /** The first step. */
    BackupHeader.Builder begin() {
        ManagerState state = safekeeping.cover(0);
        return BackupHeader.newBuilder()
                .setStore(namespace.storeId().toString())
                .setChange(state.getLastChange())
                .setContainersRevision(state.getRevision())
                .setNodesDigest(state.getNodesDigest())
                .addAllHosts(safekeeping.hosts(false))
                .setStoreKey(storeKey());
    }

    BackupHeader write(BackupHeader.Builder draft, OutputStream out, Consumer<Runnable> pace) {
        try (BackupFile.Writer file = new BackupFile.Writer(out, pace)) {
            // The rows are no older than the header says.
            draft.setMillis(System.currentTimeMillis());
            draft.setNamespaceRevision(namespace.db().read(View::revision));
            BackupHeader header = file.begin(draft.build());
            namespace.db().readAll(file::addRows);
            safekeeping.read(file::add);
            return header;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
