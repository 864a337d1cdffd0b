package io.tarn.gateway.auth;

import org.jspecify.annotations.Nullable;

/** Everyone but root, as they are at this moment. */
public interface Identities {
    /** Null if there is no such key, or it is inactive. Throws S3's refusal of a token that is bad or has expired. */
    @Nullable
    Signer find(String accessKey, @Nullable String sessionToken);

    /** The unique ID of the user or role that has this ARN now, if any does. */
    @Nullable
    String idOf(String arn);

    /** The name of the user who has this unique ID, if any does. */
    @Nullable
    String nameOf(String id);
}
