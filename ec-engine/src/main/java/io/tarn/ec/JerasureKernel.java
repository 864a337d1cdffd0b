package io.tarn.ec;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Multiplies with the system's Jerasure, through the binding in {@code src/main/c} that the jar carries. */
final class JerasureKernel implements Kernel {
    private static final String BINDING = "libtarn-jerasure.so";

    private static boolean loaded;

    private JerasureKernel() {}

    static synchronized Kernel load() {
        if (!loaded) {
            loadBinding();
            loaded = true;
        }
        return new JerasureKernel();
    }

    private static void loadBinding() {
        try (InputStream binding = JerasureKernel.class.getResourceAsStream(BINDING)) {
            if (binding == null) {
                throw new IllegalStateException(
                        "this build has no Jerasure kernel: install gcc and libjerasure-dev, then build again");
            }
            Path file = Files.createTempFile("tarn-", BINDING);
            try {
                Files.write(file, binding.readAllBytes());
                System.load(file.toAbsolutePath().toString());
            } finally {
                Files.delete(file);
            }
        } catch (IOException | UnsatisfiedLinkError e) {
            throw new IllegalStateException("cannot load the Jerasure kernel, which needs libjerasure2: " + e, e);
        }
    }

    @Override
    public Multiplier prepare(int[][] matrix) {
        int[] coefficients = Arrays.stream(matrix).flatMapToInt(Arrays::stream).toArray();
        return (inputs, outputs) -> {
            long[] addresses = new long[inputs.length + outputs.length];
            Arrays.setAll(addresses, i -> (i < inputs.length ? inputs[i] : outputs[i - inputs.length]).address());
            multiply(inputs.length, outputs.length, coefficients, addresses, inputs[0].byteSize());
        };
    }

    private static native void multiply(int inputs, int outputs, int[] coefficients, long[] addresses, long length);
}
