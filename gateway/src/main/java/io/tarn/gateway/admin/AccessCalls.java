package io.tarn.gateway.admin;

import io.tarn.gateway.access.PublicAccessBlock;
import io.tarn.gateway.auth.Caller;
import io.tarn.objects.ObjectStore;
import java.util.Arrays;

/** The public access block of the whole store. */
record AccessCalls(ObjectStore store) {
    static String[] flagNames() {
        return Arrays.stream(PublicAccessBlock.Flag.values()).map(Enum::name).toArray(String[]::new);
    }

    Json get(Json request, Caller caller) {
        return PublicAccessBlock.ofStore(store.namespace()).toJson();
    }

    Json put(Json request, Caller caller) {
        PublicAccessBlock block = PublicAccessBlock.of(request);
        block.applyToStore(store.namespace());
        return block.toJson();
    }
}
