package io.tarn.placement;

import io.tarn.ec.KernelKind;
import io.tarn.ec.ReedSolomon;
import io.tarn.ec.Scheme;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** What turns payload into pages and back for one store: its checksum salts and its Reed-Solomon codes. */
final class Codec {
    private final UUID store;
    private final Function<Scheme, ReedSolomon> newCode;
    private final Map<Scheme, ReedSolomon> codes = new ConcurrentHashMap<>();

    Codec(UUID store, KernelKind kind) {
        this.store = store;
        var kernel = kind.load();
        this.newCode = scheme -> new ReedSolomon(scheme, kernel);
    }

    /** A layout with all that is needed to make and check its pages. */
    static final class Coded {
        final Layout layout;
        final ReedSolomon code;
        final int[] salts;

        private Coded(Layout layout, ReedSolomon code, int[] salts) {
            this.layout = layout;
            this.code = code;
            this.salts = salts;
        }
    }

    Coded of(Layout layout) {
        return new Coded(layout, codes.computeIfAbsent(layout.scheme(), newCode), layout.salts(store));
    }
}
