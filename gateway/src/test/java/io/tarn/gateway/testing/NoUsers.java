package io.tarn.gateway.testing;

import io.tarn.gateway.auth.Identities;
import io.tarn.gateway.auth.Signer;

/** For tests that sign as root and have no store. */
public final class NoUsers implements Identities {
    @Override
    public Signer find(String accessKey, String sessionToken) {
        return null;
    }

    @Override
    public String idOf(String arn) {
        return null;
    }

    @Override
    public String nameOf(String id) {
        return null;
    }
}
