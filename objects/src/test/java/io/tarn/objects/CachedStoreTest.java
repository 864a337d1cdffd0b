package io.tarn.objects;

import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a store of its own, with a cache and one bucket. */
abstract class CachedStoreTest {
    static final String BUCKET = "data";
    static final int MIB = 1 << 20;

    @TempDir
    Path dir;

    TestStore tarn;

    TestStore openStore() {
        return new TestStore(StoreConfig.in(dir).withCache(List.of(), OptionalLong.of(128 * MIB)));
    }

    @BeforeEach
    void open() {
        tarn = openStore();
        tarn.names().buckets().create(BUCKET);
    }

    @AfterEach
    void close() {
        tarn.close();
    }

    ObjectReader reader(String key, int offset, int length) {
        return tarn.store.cached().read(BUCKET, key, _ -> new ByteRange(offset, length));
    }

    /** Once read-ahead has ended. */
    long fetchedBytes() {
        tarn.store.cache().readAhead.close();
        return tarn.store.cache().totals().fetchedBytes();
    }
}
