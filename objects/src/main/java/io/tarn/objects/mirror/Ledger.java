package io.tarn.objects.mirror;

import static io.tarn.objects.Refusals.despiteConflicts;
import static io.tarn.objects.Refusals.invalid;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException;
import io.tarn.metadata.Documents;
import io.tarn.metadata.Documents.Change;
import io.tarn.metadata.Documents.Document;
import io.tarn.objects.Formats;
import io.tarn.objects.proto.Mirror;
import io.tarn.objects.proto.Uncopied;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What the namespace keeps of mirrors: one document each, and one for each key that could not be copied. */
record Ledger(Documents documents) {
    static final int MOST_MIRRORS = 100;

    private static final String MIRROR = "mirror";
    private static final String UNCOPIED = "uncopied key";
    private static final int PAGE = 1000;

    List<Mirror> list() {
        return documents.list(MIRROR, "", "", 2 * MOST_MIRRORS).stream()
                .map(document -> parse(document.value()))
                .toList();
    }

    Mirror get(String name) {
        return parse(read(name));
    }

    /** The same mirror as it is now, and never a later one of its name. */
    Mirror refresh(Mirror mirror) {
        return same(mirror, get(mirror.getName()));
    }

    Change creation(Mirror mirror) {
        return new Change(MIRROR, mirror.getName(), null, mirror.toByteString());
    }

    Change removal(Mirror mirror) {
        ByteString now = read(mirror.getName());
        same(mirror, parse(now));
        return new Change(MIRROR, mirror.getName(), now, null);
    }

    /** The edit may run several times, and may add changes that are to be made in the same step. */
    Mirror update(Mirror mirror, BiConsumer<Mirror.Builder, List<Change>> edit) {
        return despiteConflicts(() -> {
            ByteString before = read(mirror.getName());
            Mirror.Builder after = same(mirror, parse(before)).toBuilder();
            List<Change> changes = new ArrayList<>();
            edit.accept(after, changes);
            changes.add(
                    new Change(MIRROR, mirror.getName(), before, after.build().toByteString()));
            documents.change(changes);
            return after.build();
        });
    }

    /** Within an update, records why a key was not copied; or with null, that nothing is wrong with it. */
    void note(Mirror.Builder mirror, List<Change> changes, String key, @Nullable String reason) {
        if (reason == null && mirror.getUncopied() == 0) {
            return;
        }
        String name = folder(mirror.getId()) + key;
        ByteString before = documents.get(UNCOPIED, name);
        ByteString after = reason == null
                ? null
                : Uncopied.newBuilder()
                        .setVersion(Formats.VERSION)
                        .setReason(reason)
                        .build()
                        .toByteString();
        if (before != null || after != null) {
            changes.add(new Change(UNCOPIED, name, before, after));
            mirror.setUncopied(mirror.getUncopied() + (after == null ? 0 : 1) - (before == null ? 0 : 1));
        }
    }

    boolean isUncopied(Mirror mirror, String key) {
        return documents.get(UNCOPIED, folder(mirror.getId()) + key) != null;
    }

    /** One page, in key order. */
    List<Mirrors.Failure> uncopied(Mirror mirror, String afterKey) {
        String folder = folder(mirror.getId());
        return documents.list(UNCOPIED, folder, folder + afterKey, PAGE).stream()
                .map(document -> new Mirrors.Failure(
                        document.name().substring(folder.length()),
                        Formats.parse(Uncopied.parser(), document.value(), Uncopied::getVersion, "An uncopied key")
                                .getReason()))
                .toList();
    }

    /** Deletes a page of the keys that removed mirrors left. Returns whether there were any. */
    boolean sweep() {
        for (String after = ""; ; ) {
            List<Document> next = documents.list(UNCOPIED, "", after, 1);
            if (next.isEmpty()) {
                return false;
            }
            String id = next.getFirst().name().split("/", 2)[0];
            Set<String> ids = list().stream().map(Mirror::getId).collect(Collectors.toSet());
            if (!ids.contains(id)) {
                documents.change(documents.list(UNCOPIED, folder(id), "", PAGE).stream()
                        .map(document -> new Change(UNCOPIED, document.name(), document.value(), null))
                        .toList());
                return true;
            }
            // The character after the slash.
            after = id + "0";
        }
    }

    private static String folder(String id) {
        return id + "/";
    }

    private ByteString read(String name) {
        ByteString value = documents.get(MIRROR, name);
        if (value == null) {
            throw missing(name);
        }
        return value;
    }

    private static Mirror same(Mirror wanted, Mirror found) {
        if (!found.getId().equals(wanted.getId())) {
            throw missing(wanted.getName());
        }
        return found;
    }

    private static StoreException missing(String name) {
        return invalid("There is no mirror named " + name + ". See: tarn mirror list");
    }

    private static Mirror parse(ByteString value) {
        return Formats.parse(Mirror.parser(), value, Mirror::getVersion, "A mirror");
    }
}
