package io.tarn.ec;

import java.lang.foreign.MemorySegment;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** Coding speed on one core. The {@code :bytes} rows count data bytes per nanosecond, which is GB/s. */
@State(Scope.Thread)
@Fork(1)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 5, time = 1)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
public class ReedSolomonBenchmark {
    @Param
    public KernelKind kernel;

    @Param("rs-6-3")
    public String scheme;

    @Param("65536")
    public int shardBytes;

    private Scheme parsed;
    private ReedSolomon code;
    private MemorySegment[] shards;

    @AuxCounters
    @State(Scope.Thread)
    public static class Coded {
        public long bytes;
    }

    @Setup
    public void setUp() {
        // A server runs many schemes and lengths, so the JIT may not specialise for one.
        for (String other : new String[] {"rs-1-2", "rs-4-2", "rs-16-4"}) {
            prepare(other, 4092);
            for (int i = 0; i < 1000; i++) {
                code.encode(shards);
            }
        }
        prepare(scheme, shardBytes);
    }

    private void prepare(String name, int length) {
        parsed = Scheme.parse(name);
        code = new ReedSolomon(parsed, kernel.load());
        shards = Stripes.random(parsed, length, new Random(0));
    }

    @Benchmark
    public void encode(Coded coded) {
        code.encode(shards);
        coded.bytes += (long) parsed.data() * shardBytes;
    }

    /** The common case: one node is down. */
    @Benchmark
    public void rebuildOne(Coded coded) {
        rebuild(1, coded);
    }

    /** The worst case: as many data shards are lost as there are parity shards. */
    @Benchmark
    public void rebuildMost(Coded coded) {
        rebuild((1 << parsed.parity()) - 1, coded);
    }

    private void rebuild(int lost, Coded coded) {
        code.rebuild(shards, (1 << parsed.shards()) - 1 - lost, lost);
        coded.bytes += (long) parsed.data() * shardBytes;
    }
}
