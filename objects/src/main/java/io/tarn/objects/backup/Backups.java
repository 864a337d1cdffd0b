package io.tarn.objects.backup;

import io.tarn.objects.Managers;
import io.tarn.objects.StoreConfig;

/** Backs up the two managers, and recovers them. */
public final class Backups implements AutoCloseable {
    public Backups(Managers managers, StoreConfig config) {}

    /** Does the background work that is due before it returns. */
    public void settle() {}

    @Override
    public void close() {}
}
