package io.tarn.gateway.access;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException;
import io.tarn.gateway.admin.Json;

/** How access settings are stored: a JSON object with the number of its format. */
final class Stored {
    private static final long FORMAT = 1;

    private Stored() {}

    static ByteString encode(Json fields) {
        return ByteString.copyFromUtf8(
                new Json().put("format", FORMAT).putAll(fields).toString());
    }

    static Json decode(ByteString bytes) {
        Json fields = Json.parse(bytes.toStringUtf8());
        if (fields.number("format") != FORMAT) {
            throw new StoreException(
                    StoreException.Reason.INTERNAL,
                    "An access setting has format " + fields.number("format") + ", and this Tarn reads " + FORMAT);
        }
        return fields;
    }
}
