package io.tarn.ec;

/** The kernels to choose from. */
public enum KernelKind {
    /** The Java Vector API, which needs no native library. */
    VECTOR,
    /** The system's Jerasure library, through JNI. */
    JERASURE;

    /** Readies the kernel, or throws {@link IllegalStateException} with a one-line reason why it cannot run here. */
    public Kernel load() {
        return switch (this) {
            case VECTOR -> {
                VectorModule.load();
                yield new VectorKernel();
            }
            case JERASURE -> JerasureKernel.load();
        };
    }
}
