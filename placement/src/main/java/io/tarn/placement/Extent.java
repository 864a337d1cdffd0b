package io.tarn.placement;

/** A run of bytes in a container. It stays valid when the container is re-encoded or repaired. */
public record Extent(long container, long offset, long length) {}
