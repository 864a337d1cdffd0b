package io.tarn.metadata;

import io.tarn.metadata.proto.Lifecycle;
import io.tarn.metadata.proto.StorageClass;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Upload;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** When a bucket's lifecycle rules make things due. As on AWS, days are counted up to the next midnight UTC. */
public final class Expiry {
    /** The name of the bucket setting that holds a {@link Lifecycle}. */
    public static final String SETTING = "lifecycle";

    static final Expiry NONE = new Expiry(Lifecycle.getDefaultInstance());
    static final long DAY_SECONDS = 86_400;

    public record Due(long epochSecond, String ruleId) {}

    private final List<Lifecycle.Rule> rules;

    Expiry(Lifecycle lifecycle) {
        rules = lifecycle.getRulesList().stream()
                .filter(Lifecycle.Rule::getEnabled)
                .toList();
    }

    /** When a current object expires, if ever. */
    public @Nullable Due ofObject(String key, StoredObject object) {
        return earliest(
                key,
                object,
                rule -> rule.hasDateSeconds()
                        ? rule.getDateSeconds()
                        : after(object.getModifiedSeconds(), rule.getDays()));
    }

    public @Nullable Due ofUpload(Upload upload) {
        return earliest(
                upload.getKey(),
                StoredObject.getDefaultInstance(),
                rule -> after(upload.getStartedMillis() / 1000, rule.getUploadDays()));
    }

    /** For a delete marker that is its key's only version. */
    @Nullable
    Due ofLoneMarker(String key, StoredObject marker) {
        return earliest(
                key, marker, rule -> rule.getExpiredMarkers() ? 0 : after(marker.getModifiedSeconds(), rule.getDays()));
    }

    /** The fewest newer noncurrent versions that a rule which finds this one due wants kept, if there is such a rule. */
    OptionalInt keptBefore(String key, StoredObject noncurrent, long nowSeconds) {
        return rules.stream()
                .filter(rule -> after(noncurrent.getNoncurrentSeconds(), rule.getNoncurrentDays()) <= nowSeconds)
                .filter(rule -> matches(rule.getFilter(), key, noncurrent))
                .mapToInt(Lifecycle.Rule::getNewerNoncurrentVersions)
                .min();
    }

    /**
     * The coldest class that is due for a version, if that is colder than its own.
     *
     * @param newer how many noncurrent versions are newer than it
     */
    Optional<StorageClass> transition(String key, StoredObject version, int newer, long nowSeconds) {
        boolean latest = Keys.isLatest(version);
        long since = latest ? version.getModifiedSeconds() : version.getNoncurrentSeconds();
        return rules.stream()
                .filter(rule -> !version.getDeleteMarker() && matches(rule.getFilter(), key, version))
                .flatMap(rule -> (latest ? rule.getTransitionsList() : rule.getNoncurrentTransitionsList()).stream())
                .filter(step -> step.getToValue() > version.getStorageClassValue()
                        && step.getNewerNoncurrentVersions() <= newer
                        && (step.hasDateSeconds() ? step.getDateSeconds() : midnightAfter(since, step.getDays()))
                                <= nowSeconds)
                .map(Lifecycle.Transition::getTo)
                .max(Comparator.comparingInt(StorageClass::getNumber));
    }

    /** Prefixes that don't overlap, and cover every key of which a rule could delete a version. */
    List<String> prefixes() {
        return prefixes(rule -> rule.getDays() > 0
                || rule.hasDateSeconds()
                || rule.getExpiredMarkers()
                || rule.getNoncurrentDays() > 0);
    }

    /** Likewise, for changes of class. */
    List<String> transitionPrefixes() {
        return prefixes(rule -> rule.getTransitionsCount() + rule.getNoncurrentTransitionsCount() > 0);
    }

    private List<String> prefixes(Predicate<Lifecycle.Rule> which) {
        List<String> prefixes = new ArrayList<>();
        rules.stream()
                .filter(which)
                .map(rule -> rule.getFilter().getPrefix())
                .sorted()
                .forEachOrdered(prefix -> {
                    if (prefixes.isEmpty() || !prefix.startsWith(prefixes.getLast())) {
                        prefixes.add(prefix);
                    }
                });
        return prefixes;
    }

    boolean abortsUploads() {
        return rules.stream().anyMatch(rule -> rule.getUploadDays() > 0);
    }

    private @Nullable Due earliest(String key, StoredObject object, ToLongFunction<Lifecycle.Rule> when) {
        Due earliest = null;
        for (Lifecycle.Rule rule : rules) {
            long due = matches(rule.getFilter(), key, object) ? when.applyAsLong(rule) : Long.MAX_VALUE;
            if (due < (earliest == null ? Long.MAX_VALUE : earliest.epochSecond())) {
                earliest = new Due(due, rule.getId());
            }
        }
        return earliest;
    }

    private static boolean matches(Lifecycle.Filter filter, String key, StoredObject object) {
        return key.startsWith(filter.getPrefix())
                && (!filter.hasLargerThan() || object.getSize() > filter.getLargerThan())
                && (!filter.hasSmallerThan() || object.getSize() < filter.getSmallerThan())
                && object.getTagsList().containsAll(filter.getTagsList());
    }

    /** No days means never. */
    private static long after(long epochSecond, int days) {
        return days == 0 ? Long.MAX_VALUE : midnightAfter(epochSecond, days);
    }

    private static long midnightAfter(long epochSecond, int days) {
        return (epochSecond / DAY_SECONDS + days + 1) * DAY_SECONDS;
    }
}
