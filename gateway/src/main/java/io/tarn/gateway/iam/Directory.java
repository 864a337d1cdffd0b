package io.tarn.gateway.iam;

import io.tarn.gateway.auth.Identities;
import io.tarn.gateway.auth.Signer;
import io.tarn.objects.ObjectStore;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/** The stored identities. There are none yet. */
public final class Directory implements Identities {
    public Directory(ObjectStore store, InstantSource clock) {}

    @Override
    public @Nullable Signer find(String accessKey, @Nullable String sessionToken) {
        return null;
    }

    @Override
    public @Nullable String idOf(String arn) {
        return null;
    }

    @Override
    public @Nullable String nameOf(String id) {
        return null;
    }
}
