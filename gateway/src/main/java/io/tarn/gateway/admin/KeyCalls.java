package io.tarn.gateway.admin;

import io.tarn.gateway.auth.Caller;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.crypto.NamedKeys;
import java.util.List;

/** The keyring. No call takes or gives a key itself. */
record KeyCalls(ObjectStore store) {
    Json create(Json request, Caller caller) {
        return describe(new Json(), store.keyring().named().create(request.text("name")));
    }

    Json list(Json request, JsonLines lines) {
        List<NamedKeys.Entry> keys = store.keyring().named().list();
        keys.forEach(key -> lines.send(describe(Json.line("key"), key)));
        return new Json().put("keys", keys.size());
    }

    Json masterKey(Json request, Caller caller) {
        return new Json().put("masterKeys", store.keyring().masterKeyIds());
    }

    /** Streamed, as its backup can outlast a silent connection. */
    Json rotate(Json request, JsonLines lines) {
        return new Json().put("masterKey", store.backups().rotateMasterKey());
    }

    private static Json describe(Json into, NamedKeys.Entry key) {
        return into.put("name", key.name())
                .put("created", Times.of(key.created().toEpochMilli()));
    }
}
