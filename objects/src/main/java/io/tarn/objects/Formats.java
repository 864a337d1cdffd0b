package io.tarn.objects;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.util.function.ToIntFunction;

/** Reads the records that this module keeps in the namespace's documents and settings. */
public final class Formats {
    public static final int VERSION = 1;

    private Formats() {}

    /** Refuses a damaged record or an unknown version, in a sentence that starts with {@code what}. */
    public static <T> T parse(Parser<T> parser, ByteString bytes, ToIntFunction<T> version, String what) {
        T parsed;
        try {
            parsed = parser.parseFrom(bytes);
        } catch (InvalidProtocolBufferException e) {
            throw new StoreException(Reason.DATA_LOST, what + " is damaged.", e);
        }
        if (version.applyAsInt(parsed) != VERSION) {
            throw new StoreException(Reason.DATA_LOST, what + unknown(version.applyAsInt(parsed)));
        }
        return parsed;
    }

    /** Follows the name of the thing. */
    public static String unknown(int version) {
        return " has format " + version + ", but this release reads format " + VERSION + ".";
    }
}
