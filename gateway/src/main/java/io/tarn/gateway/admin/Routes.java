package io.tarn.gateway.admin;

import static io.tarn.gateway.admin.Route.single;

import io.tarn.objects.ObjectStore;
import java.util.List;

/** Every call of the admin API. */
final class Routes {
    private Routes() {}

    static List<Route> of(ObjectStore store) {
        return List.of(single("status", "tarn:GetStatus", new StatusCalls(store)::status));
    }
}
