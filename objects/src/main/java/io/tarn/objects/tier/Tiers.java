package io.tarn.objects.tier;

import io.tarn.objects.Managers;
import io.tarn.objects.StoreConfig;
import io.tarn.objects.remote.Remotes;

/** Moves bytes between classes of storage. */
public final class Tiers implements AutoCloseable {
    public Tiers(Managers managers, Remotes remotes, StoreConfig config) {}

    /** Does the background work that is due before it returns. */
    public void settle() {}

    @Override
    public void close() {}
}
