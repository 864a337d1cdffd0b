package io.tarn.objects.crypto;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.util.function.ToIntFunction;

/** The one version that all of this package's formats share. */
final class Records {
    static final int VERSION = 1;

    private Records() {}

    static <T> T parse(Parser<T> parser, ByteString bytes, ToIntFunction<T> version, String what) {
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
    static String unknown(int version) {
        return " has format " + version + ", but this release reads format " + VERSION + ".";
    }
}
