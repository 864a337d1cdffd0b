package io.tarn.objects.qos;

import io.tarn.objects.Managers;

/** Shares the store between tenants. */
public final class Qos implements AutoCloseable {
    public Qos(Managers managers) {}

    @Override
    public void close() {}
}
