package io.tarn.clients;

import java.util.List;
import java.util.Objects;
import java.util.Random;

/** The server, the bucket and the keys of a {@code pipeline} user, as test_java_clients.py passes them. */
final class Target {
    static final String ENDPOINT = variable("AWS_ENDPOINT_URL");
    static final String ACCESS_KEY = variable("AWS_ACCESS_KEY_ID");
    static final String SECRET_KEY = variable("AWS_SECRET_ACCESS_KEY");
    static final String BUCKET = variable("BUCKET");
    static final int MIB = 1 << 20;

    /** In the order of a listing. */
    static final List<String> AWKWARD_NAMES =
            List.of("a b+c&d=e%20f?.txt", "deep/er/and/deeper/<x>'\"", "données/模型 😀.bin", "~tilde;#");

    private Target() {}

    static byte[] randomBytes(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }

    private static String variable(String name) {
        return Objects.requireNonNull(System.getenv(name), name + " is not set: run ./verify clients -k java");
    }
}
