package io.tarn.ec;

/**
 * Adds the Vector API to a running JVM. Naming it in {@code --add-modules} would print a warning that cannot be turned
 * off, so it is loaded the way the JDK loads its own management agent. That takes {@code --add-exports
 * java.base/jdk.internal.module=ALL-UNNAMED}, or the same in the main jar's manifest.
 */
public final class VectorModule {
    private static final String NAME = "jdk.incubator.vector";

    private VectorModule() {}

    /** Call before any class that uses the Vector API is loaded. Later calls do nothing. */
    public static void load() {
        if (ModuleLayer.boot().findModule(NAME).isPresent()) {
            return;
        }
        try {
            Class.forName("jdk.internal.module.Modules")
                    .getMethod("loadModule", String.class)
                    .invoke(null, NAME);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("cannot load the Vector API: start Java with --add-modules " + NAME, e);
        }
    }
}
