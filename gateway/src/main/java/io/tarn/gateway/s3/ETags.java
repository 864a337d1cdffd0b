package io.tarn.gateway.s3;

import com.google.protobuf.ByteString;
import io.tarn.gateway.protocol.Digests;
import io.tarn.gateway.protocol.Text;
import io.tarn.metadata.Keys;
import io.tarn.metadata.proto.StoredObject;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** ETags are always sent in quotes, and accepted with or without them. */
final class ETags {
    private ETags() {}

    static String of(StoredObject object) {
        return '"' + Keys.etag(object) + '"';
    }

    static String of(ByteString md5) {
        return '"' + Digests.hex(md5.toByteArray()) + '"';
    }

    static String unquote(String etag) {
        boolean quoted = etag.length() >= 2 && etag.startsWith("\"") && etag.endsWith("\"");
        return quoted ? etag.substring(1, etag.length() - 1) : etag;
    }

    /** The ETags in a condition. It is empty only if there is no condition: a blank one must match nothing. */
    static List<String> parseList(@Nullable String header) {
        if (header == null) {
            return List.of();
        }
        List<String> etags =
                Text.split(header, ',').stream().map(ETags::unquote).toList();
        return etags.isEmpty() ? List.of("") : etags;
    }
}
