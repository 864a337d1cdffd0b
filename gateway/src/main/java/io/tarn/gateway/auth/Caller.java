package io.tarn.gateway.auth;

import org.jspecify.annotations.Nullable;

/**
 * Who signed a request.
 *
 * @param chunkSignatures continues the request's signature over a streamed body; only Signature Version 4 has it
 */
public record Caller(String accessKey, @Nullable ChunkSignatures chunkSignatures) {}
