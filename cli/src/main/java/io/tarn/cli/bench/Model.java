package io.tarn.cli.bench;

/** The shapes of MLPerf Storage's training workloads. */
enum Model {
    RETINANET(323_000, 24, 47_550_000),
    COSMOFLOW(2_830_000, 1, 3_500_000),
    UNET3D(147_000_000, 7, 323_000_000);

    final long objectBytes;
    final int batch;
    final long stepNanos;

    Model(long objectBytes, int batch, long stepNanos) {
        this.objectBytes = objectBytes;
        this.batch = batch;
        this.stepNanos = stepNanos;
    }
}
