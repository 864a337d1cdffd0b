package io.tarn.objects;

import static io.tarn.objects.TestStore.refused;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Buckets;
import io.tarn.metadata.Expiry;
import io.tarn.metadata.Keys;
import io.tarn.metadata.Listing;
import io.tarn.metadata.proto.Deleted;
import io.tarn.metadata.proto.Deletion;
import io.tarn.metadata.proto.LegalHold;
import io.tarn.metadata.proto.Lifecycle;
import io.tarn.metadata.proto.LockDefaults;
import io.tarn.metadata.proto.Retention;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Tag;
import io.tarn.metadata.proto.Versioning;
import io.tarn.objects.ModelBucket.Value;
import io.tarn.objects.ModelBucket.Version;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/** The steps of {@link ModelTest} that deal with one bucket's versions, locks and lifecycle rules. */
record ModelVersions(TestStore tarn, Random random, String name, ModelBucket model) {
    private static final Tag TAG = Tag.newBuilder().setKey("t").build();

    /** After the store has taken a write or a delete. */
    void wrote(String key, Value value) {
        StoredObject latest = keys().find(name, key, null);
        long until = latest == null ? 0 : latest.getRetention().getUntilMillis();
        assertThat(until != 0).isEqualTo(value != null && model.retainsByDefault);
        model.add(key, value, latestId(key), until);
    }

    private String latestId(String key) {
        StoredObject latest = keys().find(name, key, null);
        return latest == null ? "" : latest.getVersionId();
    }

    void configure() {
        Buckets buckets = tarn.names().buckets();
        int dice = random.nextInt(10);
        boolean retains = random.nextInt(4) == 0;
        LockDefaults defaults = retains
                ? LockDefaults.newBuilder()
                        .setMode(Retention.Mode.GOVERNANCE)
                        .setDays(1)
                        .build()
                : LockDefaults.getDefaultInstance();
        if (dice < 3 && model.versioning != Versioning.ENABLED) {
            refused(Reason.CONFLICT, () -> buckets.setObjectLock(name, defaults));
        } else if (dice < 3) {
            buckets.setObjectLock(name, defaults);
            model.hasLock = true;
            model.retainsByDefault = retains;
        } else if (dice < 6 && model.hasLock) {
            refused(Reason.CONFLICT, () -> buckets.setVersioning(name, false));
        } else {
            buckets.setVersioning(name, dice >= 6);
            model.versioning = dice >= 6 ? Versioning.ENABLED : Versioning.SUSPENDED;
        }
    }

    void deleteVersion(String key, Version version, boolean bypass) {
        Deletion deletion = Deletion.newBuilder()
                .setKey(key)
                .setVersion(version.id())
                .setBypassGovernance(bypass)
                .build();
        boolean locked = bypass ? version.held() : version.isLocked();
        Deleted outcome = keys().delete(name, List.of(deletion)).getFirst();
        assertThat(outcome.getRefusal()).isEqualTo(locked ? Deleted.Refusal.LOCKED : Deleted.Refusal.NONE);
        assertThat(outcome.getMarker()).isEqualTo(version.value() == null ? version.id() : "");
        if (!locked) {
            model.remove(key, version);
        }
    }

    void amend(String key, Version was) {
        if (was.value() == null) {
            refused(Reason.NO_SUCH_KEY, () -> keys().get(name, key, was.id()));
            return;
        }
        StoredObject seen = keys().get(name, key, was.id());
        boolean tagged = was.tagged();
        boolean held = was.held();
        long until = was.retainedUntil();
        int dice = random.nextInt(3);
        if (dice == 0 || !model.hasLock) {
            tagged = !tagged;
            keys().setTags(name, key, seen, tagged ? List.of(TAG) : List.of());
            refused(Reason.CONFLICT, () -> keys().setTags(name, key, seen, List.of()));
        } else if (dice == 1) {
            held = !held;
            keys().setLegalHold(name, key, seen, held);
        } else {
            until = Instant.now().plus(Duration.ofDays(1 + random.nextInt(3))).toEpochMilli();
            Retention wanted = Retention.newBuilder()
                    .setMode(Retention.Mode.GOVERNANCE)
                    .setUntilMillis(until)
                    .build();
            if (until < was.retainedUntil()) {
                refused(Reason.PROTECTED, () -> keys().setRetention(name, key, seen, wanted, false));
            }
            keys().setRetention(name, key, seen, wanted, until < was.retainedUntil());
        }
        model.replace(key, new Version(was.id(), was.value(), was.home(), tagged, held, until));
    }

    void expire(String prefix) {
        Lifecycle.Rule rule = Lifecycle.Rule.newBuilder()
                .setEnabled(true)
                .setFilter(Lifecycle.Filter.newBuilder()
                        .setPrefix(prefix)
                        .addAllTags(random.nextInt(3) == 0 ? List.of(TAG) : List.of()))
                .setDays(random.nextInt(2))
                .setNoncurrentDays(random.nextInt(3))
                .setNewerNoncurrentVersions(random.nextInt(3))
                .build();
        tarn.setLifecycle(name, rule);
        // One to add a marker, one to remove what is behind it, and one to remove the marker.
        for (int pass = 0; pass < 3; pass++) {
            tarn.runLifecycle(5);
        }
        tarn.names().buckets().putSetting(name, Expiry.SETTING, null);
        for (String key : List.copyOf(model.keys())) {
            if (key.startsWith(prefix)) {
                model.expire(key, rule, latestId(key));
            }
        }
    }

    void empty() {
        for (String key : List.copyOf(model.keys())) {
            for (Version version : model.versions(key)) {
                refused(Reason.BUCKET_NOT_EMPTY, () -> tarn.names().buckets().delete(name));
                if (version.held()) {
                    keys().setLegalHold(name, key, keys().get(name, key, version.id()), false);
                }
                keys().delete(
                                name,
                                List.of(Deletion.newBuilder()
                                        .setKey(key)
                                        .setVersion(version.id())
                                        .setBypassGovernance(true)
                                        .build()));
            }
        }
    }

    void list(String prefix, String delimiter) {
        Set<String> expected = new LinkedHashSet<>();
        for (String key : model.keys()) {
            int cut = delimiter.isEmpty() ? -1 : key.indexOf(delimiter, prefix.length());
            List<Version> versions = key.startsWith(prefix) ? model.versions(key) : List.of();
            for (Version it : versions) {
                expected.add(
                        cut >= 0
                                ? key.substring(0, cut + delimiter.length())
                                : key
                                        + List.of(
                                                it.id(),
                                                it.equals(versions.getFirst()),
                                                it.value() == null,
                                                it.tagged(),
                                                it.held(),
                                                it.retainedUntil()));
            }
        }
        assertThat(listAll(prefix, delimiter))
                .as("versions of %s under %s", name, prefix)
                .containsExactlyElementsOf(expected);
    }

    private List<String> listAll(String prefix, String delimiter) {
        List<String> listed = new ArrayList<>();
        String afterKey = "";
        String afterVersion = "";
        while (true) {
            Listing<StoredObject> page = keys().listVersions(
                            name, new Listing.Query(prefix, delimiter, afterKey, 1 + random.nextInt(9)), afterVersion);
            Stream.concat(
                            page.entries().stream().map(entry -> Map.entry(entry.key(), describe(entry.value()))),
                            page.commonPrefixes().stream().map(common -> Map.entry(common, "")))
                    .sorted(Map.Entry.comparingByKey(ModelBucket.BY_BYTES))
                    .forEach(line -> listed.add(line.getKey() + line.getValue()));
            if (!page.truncated()) {
                return listed;
            }
            afterKey = page.last();
            StoredObject last = page.lastValue();
            afterVersion = last == null ? "" : random.nextBoolean() ? Keys.versionOf(last) : Keys.positionOf(last);
        }
    }

    private static String describe(StoredObject it) {
        return List.of(
                        Keys.versionOf(it),
                        Keys.isLatest(it),
                        it.getDeleteMarker(),
                        it.getTagsCount() > 0,
                        it.getLegalHold() == LegalHold.ON,
                        it.getRetention().getUntilMillis())
                .toString();
    }

    void readEverything() {
        list("", "");
        for (String key : model.keys()) {
            for (Version version : model.versions(key)) {
                if (version.value() != null) {
                    assertThat(tarn.get(name, key, version.id())
                                    .equals(version.value().bytes()))
                            .as("%s/%s %s", name, key, version.id())
                            .isTrue();
                }
            }
        }
    }

    private Keys keys() {
        return tarn.names().keys();
    }
}
