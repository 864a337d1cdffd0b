package io.tarn.gateway.admin;

import io.tarn.objects.ObjectStore;
import java.util.List;

record MirrorCalls(ObjectStore store) {
    List<Route> routes() {
        return List.of();
    }
}
