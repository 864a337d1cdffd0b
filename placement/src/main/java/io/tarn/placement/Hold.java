package io.tarn.placement;

/** Keeps some containers readable, even past their retirement and its grace period, until it is closed. */
public interface Hold extends AutoCloseable {
    @Override
    void close();
}
