package io.tarn.gateway.admin;

import io.tarn.gateway.access.Guard;
import io.tarn.gateway.auth.Caller;
import java.util.List;

/**
 * One call of the admin API: {@code POST /_tarn/v1/NAME}. Its action is required on the whole store, the resource
 * {@code *}, unless it is given a narrower scope.
 *
 * @param action what a policy calls it
 * @param fields all that its request may hold
 */
record Route(String name, String action, Scope scope, List<String> fields, Handler handler) {
    /** Requires the action on whatever the request names, and any right to the data that the answer describes. */
    @FunctionalInterface
    interface Scope {
        void check(String action, Json request, Guard guard);
    }

    sealed interface Handler {}

    /** Answers with one object. */
    @FunctionalInterface
    non-sealed interface Guarded extends Handler {
        Json answer(Json request, Guard guard);
    }

    /** Sends any number of lines, leaving out what the caller may not see, and returns the fields of the summary. */
    @FunctionalInterface
    non-sealed interface Filtered extends Handler {
        Json answer(Json request, JsonLines lines, Guard guard);
    }

    /** As {@link Guarded}, where the scope has checked everything. */
    @FunctionalInterface
    interface Single {
        Json answer(Json request, Caller caller);
    }

    /** As {@link Filtered}, likewise. */
    @FunctionalInterface
    interface Streamed {
        Json answer(Json request, JsonLines lines);
    }

    static Route single(String name, String action, Single handler, String... fields) {
        return guarded(name, action, (request, guard) -> handler.answer(request, guard.caller()), fields);
    }

    static Route guarded(String name, String action, Guarded handler, String... fields) {
        return new Route(name, action, Scopes::store, List.of(fields), handler);
    }

    static Route streamed(String name, String action, Streamed handler, String... fields) {
        return filtered(name, action, (request, lines, _) -> handler.answer(request, lines), fields);
    }

    static Route filtered(String name, String action, Filtered handler, String... fields) {
        return new Route(name, action, Scopes::store, List.of(fields), handler);
    }

    /** Unless its action's verb says that it only looks, the audit log takes it for a change. */
    boolean changes() {
        return !action.matches("\\w+:(Get|List|Diff|Verify|Check).*");
    }

    Route on(Scope narrower) {
        return new Route(name, action, narrower, fields, handler);
    }
}
