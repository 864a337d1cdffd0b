package io.tarn.objects.quota;

import io.tarn.objects.Managers;

/** Limits on what a bucket holds. */
public final class Quotas implements AutoCloseable {
    public Quotas(Managers managers) {}

    @Override
    public void close() {}
}
