package io.tarn.gateway.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** What Jazzer calls: see deploy/src/test/fuzz. */
public final class Fuzzer {
    private static Target target;

    private Fuzzer() {}

    /** Makes a corpus for each target in the given folder, and prints their names. */
    public static void main(String[] arguments) throws IOException {
        for (Target each : Target.values()) {
            String name = each.name().toLowerCase(Locale.ROOT);
            Path corpus = Files.createDirectories(Path.of(arguments[0], name));
            List<String> seeds = each.seeds();
            for (int i = 0; i < seeds.size(); i++) {
                Files.writeString(corpus.resolve("seed-" + i), seeds.get(i), ISO_8859_1);
            }
            System.out.println(name);
        }
    }

    public static void fuzzerInitialize(String[] arguments) throws Exception {
        target = Target.valueOf(arguments[0].toUpperCase(Locale.ROOT));
        if (target == Target.DOCUMENTS) {
            Documents.tarn.beforeAll(null);
        }
        // Loads the classes, which takes long enough under instrumentation to pass for a hang.
        target.seeds().forEach(target::accepts);
    }

    public static void fuzzerTestOneInput(byte[] input) {
        target.accepts(new String(input, ISO_8859_1));
    }

    public static void fuzzerTearDown() throws Exception {
        if (target == Target.DOCUMENTS) {
            Documents.tarn.afterAll(null);
        }
    }
}
