package io.tarn.objects;

import static io.tarn.objects.TestStore.random;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** One store for a class's tests, and a new bucket for each. Every test ends with a recount of all references. */
abstract class SharedStoreTest {
    static final ByteString OLD = random(1, 20_000);
    static final ByteString NEW = random(2, 30_000);
    static TestStore tarn;
    private static int buckets;

    String bucket;

    @BeforeAll
    static void openStore(@TempDir Path dir) {
        tarn = new TestStore(dir);
    }

    @AfterAll
    static void closeStore() {
        tarn.close();
    }

    @BeforeEach
    void createBucket() {
        bucket = newName();
        tarn.names().buckets().create(bucket);
    }

    @AfterEach
    void recount() {
        tarn.collect();
    }

    static String newName() {
        return "bucket" + ++buckets;
    }

    String snapshot(String name) {
        return tarn.snapshot(bucket + "--snap-" + name);
    }

    static String cloneOf(String source) {
        String name = newName();
        tarn.names().clones().create(source, name);
        return name;
    }

    static void deleteSnapshot(String name) {
        tarn.names().snapshots().delete(name, false);
    }

    static long liveBytes() {
        tarn.collect();
        return tarn.recount().liveBytes();
    }

    /** Deleted bytes stay readable until they are collected, which is how such bugs hide. */
    static void assertSurvives(String bucket, String key, ByteString content) {
        tarn.collect();
        assertThat(tarn.get(bucket, key)).isEqualTo(content);
    }
}
