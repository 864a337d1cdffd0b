package io.tarn.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import io.tarn.cluster.Cursor;
import io.tarn.cluster.Key;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Command;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Small opaque records by kind and name, such as identities and keys. */
public final class Documents {
    public record Document(String name, ByteString value) {}

    /**
     * One document's part in a change. Null stands for no document, so it can create, replace, delete or only check.
     *
     * @param expected what it must be now
     */
    public record Change(
            String kind,
            String name,
            @Nullable ByteString expected,
            @Nullable ByteString value) {}

    private record Revision() {}

    private final Log log;

    Documents(Log log) {
        this.log = log;
    }

    public @Nullable ByteString get(String kind, String name) {
        return log.<@Nullable ByteString>read(view -> get(view, key(kind, name)));
    }

    /** In the order of the names' UTF-8 bytes, starting after {@code after}. */
    public List<Document> list(String kind, String prefix, String after, int limit) {
        byte[] first = key(kind, prefix);
        byte[] from = after.isEmpty() ? first : Listing.start(first, key(kind, after));
        int nameAt = key(kind, "").length;
        Function<Cursor, Document> document =
                row -> new Document(new String(Key.tailAt(row.key(), nameAt), UTF_8), ByteString.copyFrom(row.value()));
        return log.read(view -> Records.collect(view, from, Key.afterPrefix(first), limit, document));
    }

    /** Makes all the changes, in order; or none, with {@code CONFLICT}, if a document is not as expected. */
    public void change(List<Change> changes) {
        Command.ChangeDocuments.Builder command = Command.ChangeDocuments.newBuilder();
        for (Change change : changes) {
            Command.DocumentChange.Builder one =
                    command.addChangesBuilder().setKind(change.kind()).setName(change.name());
            if (change.expected() != null) {
                one.setExpected(change.expected());
            }
            if (change.value() != null) {
                one.setValue(change.value());
            }
        }
        // Not refused on a full disk, where a key may still need revoking.
        log.announce(Command.newBuilder().setChangeDocuments(command));
    }

    /** Rises with each change. Read it before the documents that are to be cached under it. */
    public long revision() {
        return log.read(view -> view.memo(new Revision(), Long.class, () -> Table.DOCUMENT.lastId(view)));
    }

    static void change(Transaction tx, Command.ChangeDocuments command) {
        for (Command.DocumentChange change : command.getChangesList()) {
            byte[] key = key(change.getKind(), change.getName());
            if (!Objects.equals(get(tx, key), change.hasExpected() ? change.getExpected() : null)) {
                throw new StoreException(
                        Reason.CONFLICT, "The " + change.getKind() + " was changed meanwhile. Try again.");
            }
            if (change.hasValue()) {
                tx.put(key, change.getValue().toByteArray());
            } else {
                tx.delete(key);
            }
        }
        Table.DOCUMENT.nextId(tx);
    }

    private static @Nullable ByteString get(View view, byte[] key) {
        byte[] value = view.get(key);
        return value == null ? null : ByteString.copyFrom(value);
    }

    static byte[] key(String kind, String name) {
        return Table.DOCUMENT
                .key()
                .text(kind.getBytes(UTF_8))
                .tail(name.getBytes(UTF_8))
                .bytes();
    }
}
