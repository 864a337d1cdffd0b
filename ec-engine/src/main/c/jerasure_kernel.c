/* The native half of io.tarn.ec.JerasureKernel. */
#include <jerasure.h>
#include <jni.h>
#include <stdint.h>
#include <string.h>

enum {
    ALIGNMENT = 16,      /* Jerasure aborts the process on regions that are not aligned alike */
    BOUNCE_BYTES = 2048, /* of stack per shard, for regions that are not */
    CHUNK_BYTES = 32768, /* Jerasure passes over a region once per coefficient, so keep a stripe in cache */
};

JNIEXPORT jint JNI_OnLoad(JavaVM *vm, void *reserved) {
    /* Jerasure would set these up on first use, without a lock. It does plain XOR in the 32-bit field. */
    return galois_init_default_field(8) || galois_init_default_field(32) ? JNI_ERR : JNI_VERSION_10;
}

static void multiply_copies(int inputs, int outputs, int *matrix, char **shards, int length) {
    _Alignas(ALIGNMENT) char bounce[inputs + outputs][BOUNCE_BYTES];
    char *copies[inputs + outputs];
    for (int i = 0; i < inputs + outputs; i++) copies[i] = bounce[i];
    for (int i = 0; i < inputs; i++) memcpy(copies[i], shards[i], length);
    jerasure_matrix_encode(inputs, outputs, 8, matrix, copies, copies + inputs, (length + ALIGNMENT - 1) & -ALIGNMENT);
    for (int i = inputs; i < inputs + outputs; i++) memcpy(shards[i], copies[i], length);
}

JNIEXPORT void JNICALL Java_io_tarn_ec_JerasureKernel_multiply(
        JNIEnv *env, jclass class, jint inputs, jint outputs, jintArray coefficients, jlongArray addresses, jlong length) {
    int count = inputs + outputs;
    jint matrix[inputs * outputs];
    jlong starts[count];
    (*env)->GetIntArrayRegion(env, coefficients, 0, inputs * outputs, matrix);
    (*env)->GetLongArrayRegion(env, addresses, 0, count, starts);

    int aligned = 1;
    for (int i = 0; i < count; i++) aligned &= starts[i] % ALIGNMENT == 0;

    for (jlong offset = 0, step; offset < length; offset += step) {
        char *shards[count];
        for (int i = 0; i < count; i++) shards[i] = (char *) (intptr_t) (starts[i] + offset);
        jlong rest = length - offset;
        if (aligned && rest >= ALIGNMENT) {
            step = rest < CHUNK_BYTES ? rest & -ALIGNMENT : CHUNK_BYTES;
            jerasure_matrix_encode(inputs, outputs, 8, matrix, shards, shards + inputs, step);
        } else {
            step = rest < BOUNCE_BYTES ? rest : BOUNCE_BYTES;
            multiply_copies(inputs, outputs, matrix, shards, step);
        }
    }
}
