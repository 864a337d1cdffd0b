package io.tarn.gateway.auth;

import org.jspecify.annotations.Nullable;

/**
 * Who sent a request, and how they proved it.
 *
 * @param accessKey empty if the request is not signed
 * @param chunkSignatures continues the request's signature over a streamed body; only Signature Version 4 has it
 */
public record Caller(
        Identity identity,
        String accessKey,
        Signing signing,
        @Nullable ChunkSignatures chunkSignatures) {
    public static final Caller ANONYMOUS = unsigned(Identity.ANONYMOUS);

    public static Caller unsigned(Identity identity) {
        return new Caller(identity, "", Signing.NONE, null);
    }

    public static Caller root(String accessKey) {
        return new Caller(Identity.ROOT, accessKey, Signing.NONE, null);
    }

    public boolean isRoot() {
        return identity.kind() == Identity.Kind.ROOT;
    }

    public boolean isAnonymous() {
        return identity.kind() == Identity.Kind.ANONYMOUS;
    }

    public String arn() {
        return identity.arn();
    }

    public String name() {
        return identity.name();
    }

    public String id() {
        return identity.id();
    }
}
