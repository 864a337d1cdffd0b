package io.tarn.objects.mirror;

import io.tarn.objects.Managers;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.remote.Remotes;

/** Copies to and from external S3 buckets. */
public final class Mirrors implements AutoCloseable {
    public Mirrors(Managers managers, Remotes remotes, ObjectStore store) {}

    @Override
    public void close() {}
}
