package io.tarn.cluster;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The database at one moment. */
public interface View {
    byte @Nullable [] get(byte[] key);

    /** The rows from {@code from} up to but not including {@code to}, in unsigned order. */
    Cursor scan(byte[] from, byte[] to);

    /** Computes a value once for all who read this moment. For small, hot things; keys must differ in type or value. */
    default <T> T memo(Object key, Class<T> type, Supplier<T> compute) {
        return compute.get();
    }

    /** Every row that the rules have written, at this moment or a later one. It spares RocksDB's cache. */
    default Cursor scanAll() {
        return scan(Key.in(1).bytes(), Key.in(0xFF).bytes());
    }

    /** Differs between two moments if those rows do, but for routine changes. */
    default long revision() {
        byte[] index = get(Database.REVISION);
        return index == null ? 0 : Key.numberAt(index, 0);
    }

    default Cursor scanPrefix(byte[] prefix) {
        return scan(prefix, Key.afterPrefix(prefix));
    }

    default <T> @Nullable T get(byte[] key, Parser<T> parser) {
        byte[] value = get(key);
        return value == null ? null : parse(value, parser);
    }

    /** Parses a record that we wrote ourselves. */
    static <T> T parse(byte[] value, Parser<T> parser) {
        try {
            return parser.parseFrom(value);
        } catch (InvalidProtocolBufferException e) {
            throw new IllegalStateException("a stored record is malformed", e);
        }
    }
}
