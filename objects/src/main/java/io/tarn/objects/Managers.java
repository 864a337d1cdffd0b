package io.tarn.objects;

import io.tarn.cluster.Futures;
import io.tarn.cluster.Group;
import io.tarn.cluster.Pacer;
import io.tarn.cluster.StoreException;
import io.tarn.metadata.Namespace;
import io.tarn.objects.crypto.Keyring;
import io.tarn.placement.Placement;
import io.tarn.placement.PlacementConfig;
import io.tarn.placement.ShelfService;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/** A process's hold on the two managers, once they have formed and its keys have opened the store. */
public record Managers(Namespace namespace, Placement placement, Keyring keyring, WriterLease lease, Pacer pacer)
        implements AutoCloseable {
    private static final int KEY_PATIENCE_SECONDS = 15;

    /** Waits for the rest of the cluster. The message of an IOException is one line for the user. */
    static Managers open(StoreConfig config) throws IOException {
        Site site = config.site();
        Group names = site.manager(Site.Part.NAMESPACE, config.scheme());
        PlacementConfig layout = config.placement();
        // First, as a recovery asks for backups while this process waits for its managers.
        ShelfService.serve(site.network(), site.nodeFolders(config.scheme()));
        // The two start side by side.
        CompletableFuture<Namespace> namespace =
                CompletableFuture.supplyAsync(() -> openNamespace(names), task -> new Thread(task).start());
        WriterLease lease = new WriterLease(namespace::join, site.network().self(), WriterLease.RENEWAL);
        Pacer pacer = new Pacer();
        Placement placement = null;
        try {
            placement = Placement.open(layout, () -> idOnceReady(namespace.join(), site), lease, pacer);
            return new Managers(namespace.join(), placement, openKeyring(namespace.join(), config), lease, pacer);
        } catch (IOException | RuntimeException e) {
            if (placement != null) {
                placement.close();
            }
            namespace.thenAccept(Namespace::close).exceptionally(_ -> null).join();
            Throwable cause = Futures.cause(e);
            if (cause instanceof UncheckedIOException failure) {
                throw failure.getCause();
            }
            if (cause instanceof IllegalStateException || cause instanceof StoreException) {
                throw new IOException(cause.getMessage(), cause);
            }
            throw e;
        }
    }

    private static Namespace openNamespace(Group group) {
        try {
            return Namespace.open(group);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static UUID idOnceReady(Namespace namespace, Site site) {
        try {
            namespace.awaitReady();
            return site.untilAvailable(namespace::storeId);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** When a server grows into a cluster, the others' keys fit only once it has opened the store with its own. */
    private static Keyring openKeyring(Namespace namespace, StoreConfig config) throws IOException {
        for (int waited = 0; ; waited++) {
            try {
                return config.site().untilAvailable(() -> Keyring.open(namespace, config.masterKeys()));
            } catch (IOException e) {
                if (config.site().isAlone() || waited == KEY_PATIENCE_SECONDS) {
                    throw e;
                }
                LockSupport.parkNanos(Duration.ofSeconds(1).toNanos());
            }
        }
    }

    @Override
    public void close() {
        placement.close();
        namespace.close();
    }
}
