package io.tarn.objects;

import com.google.protobuf.ByteString;
import io.tarn.metadata.Documents;
import io.tarn.objects.crypto.Keyring;
import java.util.List;

/** A secret text that every process of a store can read. It is stored encrypted. */
public record SharedSecret(Documents documents, Keyring keyring, String name) {
    private static final String KIND = "shared-secret";

    /** The stored text, which is the given one if there was none. */
    public String getOrSet(String text) {
        return settle(text, false);
    }

    public String set(String text) {
        return settle(text, true);
    }

    private String settle(String text, boolean replace) {
        return Refusals.despiteConflicts(() -> {
            ByteString stored = documents.get(KIND, name);
            String present =
                    stored == null ? null : keyring.unwrap(name, stored).toStringUtf8();
            if (present != null && (!replace || present.equals(text))) {
                return present;
            }
            ByteString wrapped = keyring.wrap(name, ByteString.copyFromUtf8(text));
            documents.change(List.of(new Documents.Change(KIND, name, stored, wrapped)));
            return text;
        });
    }
}
