package io.tarn.objects.remote;

import io.tarn.objects.Managers;

/** External S3 services that an admin has registered. */
public final class Remotes implements AutoCloseable {
    public Remotes(Managers managers) {}

    @Override
    public void close() {}
}
