package io.tarn.objects;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import io.tarn.metadata.proto.Lifecycle;
import io.tarn.metadata.proto.Versioning;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What a bucket or snapshot should hold: for each key, a plain list of its versions, newest first. */
final class ModelBucket {
    static final Comparator<String> BY_BYTES =
            Comparator.comparing(key -> key.getBytes(UTF_8), Arrays::compareUnsigned);
    static final String NULL = "null";

    /** The upload tells a multipart object from a plain one with the same bytes, as its ETag does. */
    record Value(ByteString bytes, String upload, String input) {}

    /**
     * @param value null in a delete marker
     * @param home the bucket in which its id and locks count
     * @param retainedUntil 0 for no retention
     */
    record Version(String id, Value value, String home, boolean tagged, boolean held, long retainedUntil) {
        boolean isLocked() {
            return held || retainedUntil != 0;
        }
    }

    final String name;
    Versioning versioning = Versioning.UNVERSIONED;
    boolean hasLock;
    boolean retainsByDefault;
    private final NavigableMap<String, List<Version>> keys = new TreeMap<>(BY_BYTES);

    /** @param name for a snapshot, its bucket's */
    ModelBucket(String name) {
        this.name = name;
    }

    Set<String> keys() {
        return keys.keySet();
    }

    List<Version> versions(String key) {
        return keys.getOrDefault(key, List.of()).stream().map(this::show).toList();
    }

    private Version show(Version stored) {
        return stored.home.equals(name) ? stored : new Version(NULL, stored.value, name, stored.tagged, false, 0);
    }

    Stream<Version> allVersions() {
        return keys().stream().flatMap(key -> versions(key).stream());
    }

    NavigableMap<String, Value> current() {
        NavigableMap<String, Value> current = new TreeMap<>(BY_BYTES);
        keys.forEach((key, versions) -> {
            if (versions.getFirst().value != null) {
                current.put(key, versions.getFirst().value);
            }
        });
        return current;
    }

    /** A null value deletes. The id counts only if versioning is enabled. */
    void add(String key, Value value, String id, long retainedUntil) {
        Version added =
                new Version(versioning == Versioning.ENABLED ? id : NULL, value, name, false, false, retainedUntil);
        change(key, versions -> {
            versions.removeIf(version -> version.id.equals(added.id));
            if (value != null || versioning != Versioning.UNVERSIONED) {
                versions.addFirst(added);
            }
        });
    }

    void remove(String key, Version version) {
        change(key, versions -> versions.remove(version));
    }

    void replace(String key, Version version) {
        change(key, versions -> versions.replaceAll(old -> old.id.equals(version.id) ? version : old));
    }

    private void change(String key, Consumer<List<Version>> change) {
        List<Version> versions = new ArrayList<>(versions(key));
        change.accept(versions);
        keys.compute(key, (_, _) -> versions.isEmpty() ? null : versions);
    }

    /** A copy of this one in which the keys under a prefix are the source's, as after a snapshot, clone or restore. */
    ModelBucket with(ModelBucket source, String prefix) {
        ModelBucket result = new ModelBucket(name);
        result.versioning = versioning;
        result.hasLock = hasLock;
        result.retainsByDefault = retainsByDefault;
        result.keys.putAll(keys);
        result.keys.keySet().removeIf(key -> key.startsWith(prefix));
        source.keys.forEach((key, versions) -> {
            boolean own = source.name.equals(name);
            if (key.startsWith(prefix) && (own || versions.getFirst().value != null)) {
                result.keys.put(key, own ? versions : List.of(versions.getFirst()));
            }
        });
        return result;
    }

    boolean locksSurviveIn(ModelBucket after) {
        return keys().stream()
                .allMatch(key -> versions(key).stream()
                        .filter(Version::isLocked)
                        .allMatch(locked -> after.versions(key).stream()
                                .anyMatch(kept -> kept.id.equals(locked.id)
                                        && kept.value.equals(locked.value)
                                        && (kept.held || !locked.held)
                                        && kept.retainedUntil >= locked.retainedUntil)));
    }

    /** What is left of a key long after a lifecycle rule was put. A marker that it adds has the given id. */
    void expire(String key, Lifecycle.Rule rule, String markerId) {
        Predicate<Version> matches =
                version -> version.tagged || rule.getFilter().getTagsCount() == 0;
        Version latest = versions(key).getFirst();
        if (rule.getDays() > 0 && latest.value != null && matches.test(latest)) {
            add(key, null, markerId, 0);
        }
        int newer = 0;
        for (Version old : versions(key).stream().skip(1).toList()) {
            if (rule.getNoncurrentDays() > 0
                    && newer >= rule.getNewerNoncurrentVersions()
                    && matches.test(old)
                    && !old.isLocked()) {
                remove(key, old);
            }
            newer += old.value == null ? 0 : 1;
        }
        List<Version> left = versions(key);
        if (rule.getDays() > 0 && left.size() == 1 && left.getFirst().value == null && matches.test(left.getFirst())) {
            remove(key, left.getFirst());
        }
    }
}
