package io.tarn.objects.digest;

/** Hands out the MD5s of a store's uploads. */
public final class Md5Lanes implements AutoCloseable {
    /** Starts a hash. The expected size only picks the method; it is negative if unknown. */
    public Md5 open(long expectedBytes) {
        return new JdkMd5();
    }

    @Override
    public void close() {}
}
