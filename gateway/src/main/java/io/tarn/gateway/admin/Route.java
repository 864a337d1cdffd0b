package io.tarn.gateway.admin;

import io.tarn.gateway.auth.Caller;
import java.util.List;

/**
 * One call of the admin API: {@code POST /_tarn/v1/NAME}.
 *
 * @param action what a policy calls it
 * @param fields all that its request may hold
 */
record Route(String name, String action, List<String> fields, Handler handler) {
    sealed interface Handler {}

    /** Answers with one object. */
    @FunctionalInterface
    non-sealed interface Single extends Handler {
        Json answer(Json request, Caller caller);
    }

    /** Sends any number of lines, and returns the fields of the summary. */
    @FunctionalInterface
    non-sealed interface Streamed extends Handler {
        Json answer(Json request, JsonLines lines);
    }

    static Route single(String name, String action, Single handler, String... fields) {
        return new Route(name, action, List.of(fields), handler);
    }

    static Route streamed(String name, String action, Streamed handler, String... fields) {
        return new Route(name, action, List.of(fields), handler);
    }
}
