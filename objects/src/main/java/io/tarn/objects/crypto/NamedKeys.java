package io.tarn.objects.crypto;

import static io.tarn.objects.Refusals.invalid;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Documents;
import io.tarn.objects.Formats;
import io.tarn.objects.proto.NamedKey;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** The keys that SSE-KMS names. They never change and are never deleted, so each is unwrapped once. */
public final class NamedKeys {
    /** Stands in when a client names no key. It is made when it is first used. */
    public static final String DEFAULT = "aws/s3";

    public record Entry(String name, Instant created) {}

    private static final String KIND = "named-key";
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9_.-]{0,127}");
    private static final int MOST_KEYS = 10_000;

    private final Documents documents;
    private final Secret storeKey;
    private final Map<String, Secret> unwrapped = new ConcurrentHashMap<>();

    NamedKeys(Documents documents, Secret storeKey) {
        this.documents = documents;
        this.storeKey = storeKey;
    }

    public Entry create(String name) {
        if (!NAME.matcher(name).matches()) {
            throw invalid(
                    "A key's name has 1 to 128 letters, digits, '.', '_' and '-', and starts with a letter or digit.");
        }
        if (documents.list(KIND, "", "", MOST_KEYS).size() >= MOST_KEYS) {
            throw invalid("A store may have at most 10,000 named keys.");
        }
        if (!add(name)) {
            throw new StoreException(Reason.CONFLICT, "There is already a key named " + name + ".");
        }
        return new Entry(name, created(stored(name)));
    }

    /** In order of name. */
    public List<Entry> list() {
        return documents.list(KIND, "", "", 2 * MOST_KEYS).stream()
                .map(document -> new Entry(document.name(), created(parse(document.name(), document.value()))))
                .toList();
    }

    Secret get(String name) {
        Secret key = unwrapped.get(name);
        if (key == null) {
            if (name.equals(DEFAULT) && documents.get(KIND, name) == null) {
                add(name);
            }
            key = new Secret(storeKey.unwrapOwn(purpose(name), stored(name).getWrappedKey(), "The key " + name));
            unwrapped.put(name, key);
        }
        return key;
    }

    /** False if the name is taken. */
    private boolean add(String name) {
        NamedKey key = NamedKey.newBuilder()
                .setVersion(Formats.VERSION)
                .setWrappedKey(storeKey.wrap(purpose(name), Secret.randomBytes(Secret.BYTES)))
                .setCreatedMillis(System.currentTimeMillis())
                .build();
        try {
            documents.change(List.of(new Documents.Change(KIND, name, null, key.toByteString())));
            return true;
        } catch (StoreException e) {
            if (e.reason() != Reason.CONFLICT) {
                throw e;
            }
            return false;
        }
    }

    private NamedKey stored(String name) {
        ByteString record = documents.get(KIND, name);
        if (record == null) {
            throw invalid("There is no key named " + name + ".");
        }
        return parse(name, record);
    }

    private static NamedKey parse(String name, ByteString record) {
        return Formats.parse(NamedKey.parser(), record, NamedKey::getVersion, "The key " + name);
    }

    private static Instant created(NamedKey key) {
        return Instant.ofEpochMilli(key.getCreatedMillis());
    }

    private static String purpose(String name) {
        return "named key " + name;
    }
}
