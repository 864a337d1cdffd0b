package io.tarn.placement;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a fresh rs-4-2 store on six nodes. */
abstract class StoreFixture {
    static final int STRIPE = 4 * 16 * 4092;
    static final int UNIT = 4 * STRIPE;

    TestStore store;

    @BeforeEach
    void open(@TempDir Path dir) {
        store = new TestStore(dir);
    }

    @AfterEach
    void close() {
        store.close();
    }
}
