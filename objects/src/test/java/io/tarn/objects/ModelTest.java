package io.tarn.objects;

import static io.tarn.objects.ModelBucket.BY_BYTES;
import static io.tarn.objects.TestStore.refused;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.ec.KernelKind;
import io.tarn.ec.Scheme;
import io.tarn.metadata.Listing;
import io.tarn.metadata.Names;
import io.tarn.metadata.Usage;
import io.tarn.metadata.proto.Condition;
import io.tarn.metadata.proto.Snapshot;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.UploadName;
import io.tarn.objects.ModelBucket.Value;
import io.tarn.objects.ModelBucket.Version;
import io.tarn.objects.crypto.Protection;
import io.tarn.objects.tier.TierMoves;
import io.tarn.objects.zstd.Compression;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Seeded random operations against a real store and against sorted maps, with compression, encryption and moves between
 * tiers. For more seeds: -Dtarn.seeds=100.
 */
class ModelTest {
    private static final List<String> PIECES = List.of("a", "b", "/", "a/", "\0", "\uE000", "\uD800\uDC00");
    private static final List<String> SCHEMES = List.of("rs-4-2", "rs-6-3", "rs-1-2");
    private static final List<String> DELIMITERS = List.of("", "/", "a/", "\0");
    private static final int STEPS = 1200;

    private final Map<String, ModelBucket> views = new TreeMap<>();
    private final Map<String, String> families = new HashMap<>();
    private final Map<String, Long> pins = new TreeMap<>();
    private final Map<UploadName, NavigableMap<Integer, ByteString>> uploads = new LinkedHashMap<>();
    private Random random;
    private TestStore tarn;
    private TierMoves tiers;
    private int names;

    static LongStream seeds() {
        return LongStream.rangeClosed(1, Integer.getInteger("tarn.seeds", 4));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void agreesWithSortedMaps(long seed, @TempDir Path dir) throws IOException {
        random = new Random(seed);
        Scheme scheme = Scheme.parse(SCHEMES.get((int) (seed % SCHEMES.size())));
        try (TestStore store = new TestStore(StoreConfig.in(dir).with(scheme, KernelKind.VECTOR));
                TierMoves moves = new TierMoves(store.store)) {
            tarn = store;
            tiers = moves;
            createBucket();
            for (int step = 1; step <= STEPS; step++) {
                step();
                if (step % 400 == 250) {
                    tarn.restart();
                }
                if (step % 200 == 0) {
                    tarn.collect();
                    views.keySet().forEach(this::readEverything);
                }
            }
            deleteEverything();
            tarn.collect();
            assertThat(tarn.recount().tablesInUse())
                    .isSubsetOf("CONSTANT", "COUNTER", "LEASE", "CHORES_DONE", "PIN", "ORIGIN", "DOCUMENT");
            assertThat(tarn.store.stats().containers()).isZero();
            assertThat(tiers.uploads()).isPositive();
            assertThat(tiers.objects()).isEmpty();
            try (Stream<Path> files = Files.walk(dir.resolve("nodes"))) {
                assertThat(files.filter(file -> file.toString().endsWith(".shard")))
                        .isEmpty();
            }
        }
    }

    private void step() {
        tarn.protection = random.nextBoolean() ? Protection.STORE_KEY : Protection.NONE;
        int dice = random.nextInt(134);
        List<Map.Entry<Integer, Runnable>> weights = List.of(
                Map.entry(24, this::put),
                Map.entry(11, this::delete),
                Map.entry(7, this::copy),
                Map.entry(9, this::multipart),
                Map.entry(7, this::snapshot),
                Map.entry(8, this::deleteSnapshot),
                Map.entry(2, this::cloneOrCreate),
                Map.entry(2, this::restore),
                Map.entry(1, this::deleteBucket),
                Map.entry(2, this::pinOrRelease),
                Map.entry(1, () -> tarn.recount().flatten(pick(views.keySet()))),
                Map.entry(10, () -> tarn.recount().runChores(1 + random.nextInt(6))),
                Map.entry(6, this::list),
                Map.entry(6, this::diff),
                Map.entry(3, () -> versionsOf(pick(buckets())).configure()),
                Map.entry(
                        9,
                        () -> withVersion(
                                (steps, key, version) -> steps.deleteVersion(key, version, random.nextInt(3) == 0))),
                Map.entry(7, () -> withVersion(ModelVersions::amend)),
                Map.entry(2, () -> versionsOf(pick(buckets())).expire(key(0))),
                Map.entry(4, () -> versionsOf(pick(views.keySet())).list(key(0), pick(DELIMITERS))),
                Map.entry(2, () -> Compression.set(tarn.names(), pick(buckets()), random.nextInt(4) > 0)),
                Map.entry(4, () -> checkUsage(pick(views.keySet()))),
                Map.entry(3, () -> tiers.shuffle(tarn.store, pick(buckets()), random)),
                Map.entry(4, this::readRange));
        for (var weight : weights) {
            dice -= weight.getKey();
            if (dice < 0) {
                weight.getValue().run();
                return;
            }
        }
    }

    private interface VersionStep {
        void take(ModelVersions steps, String key, Version version);
    }

    private void withVersion(VersionStep step) {
        String bucket = pick(buckets());
        ModelBucket model = views.get(bucket);
        if (!model.keys().isEmpty()) {
            String key = pick(model.keys());
            step.take(versionsOf(bucket), key, pick(model.versions(key)));
        }
    }

    private ModelVersions versionsOf(String view) {
        return new ModelVersions(tarn, random, view, views.get(view));
    }

    private NavigableMap<String, Value> current(String view) {
        return views.get(view).current();
    }

    private void put() {
        String bucket = pick(buckets());
        String key = random.nextBoolean() ? likelyKey(bucket) : key(1);
        String input = random.nextInt(25) == 0 && !snapshots().isEmpty() ? pick(snapshots()) : "";
        Value value = new Value(content(), "", input);
        Condition condition =
                Condition.newBuilder().setAbsent(random.nextInt(8) == 0).build();
        Runnable put = () ->
                tarn.put(bucket, key, value.bytes(), input.isEmpty() ? List.of() : TestStore.inputs(input), condition);
        if (condition.getAbsent() && current(bucket).containsKey(key)) {
            refused(Reason.PRECONDITION_FAILED, put);
        } else {
            put.run();
            versionsOf(bucket).wrote(key, value);
        }
    }

    private void delete() {
        String view = random.nextInt(10) == 0 ? pick(views.keySet()) : pick(buckets());
        String key = likelyKey(view);
        if (Names.isSnapshot(view)) {
            refused(Reason.PROTECTED, () -> tarn.delete(view, key));
        } else {
            tarn.delete(view, key);
            versionsOf(view).wrote(key, null);
        }
    }

    private void copy() {
        String from = pick(views.keySet());
        String fromKey = likelyKey(from);
        String to = random.nextBoolean() ? Names.bucketOf(from) : pick(buckets());
        String toKey = random.nextBoolean() ? fromKey : key(1);
        Value value = current(from).get(fromKey);
        if (value == null) {
            refused(Reason.NO_SUCH_KEY, () -> tarn.copy(from, fromKey, to, toKey));
        } else {
            tarn.copy(from, fromKey, to, toKey);
            versionsOf(to).wrote(toKey, value);
        }
    }

    private void multipart() {
        int dice = random.nextInt(10);
        if (uploads.isEmpty() || dice < 2) {
            uploads.put(tarn.startUpload(pick(buckets()), key(1), List.of()), new TreeMap<>());
            return;
        }
        UploadName upload = pick(uploads.keySet());
        NavigableMap<Integer, ByteString> parts = uploads.get(upload);
        if (dice < 7 || parts.isEmpty()) {
            int number = 1 + random.nextInt(4);
            parts.put(number, content());
            tarn.putPart(upload, number, parts.get(number));
        } else if (dice < 9) {
            int used = 1 + random.nextInt(parts.size());
            tarn.complete(upload, used);
            ByteString bytes = ByteString.copyFrom(
                    List.copyOf(uploads.remove(upload).values()).subList(0, used));
            versionsOf(upload.getBucket()).wrote(upload.getKey(), new Value(bytes, upload.getId(), ""));
        } else {
            tarn.names().uploads().abort(upload);
            uploads.remove(upload);
        }
    }

    private void snapshot() {
        String bucket = pick(buckets());
        fork(bucket, tarn.snapshot(bucket + "--snap-s" + ++names));
    }

    private void deleteSnapshot() {
        if (snapshots().size() > random.nextInt(8)) {
            String name = pick(snapshots());
            Runnable delete = () -> tarn.names().snapshots().delete(name, false);
            if (pins.containsKey(name)) {
                refused(Reason.PROTECTED, delete);
                return;
            }
            if (views.values().stream()
                    .flatMap(ModelBucket::allVersions)
                    .anyMatch(version ->
                            version.value() != null && version.value().input().equals(name))) {
                refused(Reason.CONFLICT, delete);
                tarn.names().snapshots().delete(name, true);
            } else {
                delete.run();
            }
            views.remove(name);
        }
    }

    private void cloneOrCreate() {
        if (random.nextInt(6) == 0) {
            createBucket();
        } else if (buckets().size() < 5) {
            String source = pick(views.keySet());
            tarn.names().clones().create(source, "clone" + ++names);
            Compression.set(tarn.names(), "clone" + names, random.nextBoolean());
            fork(source, "clone" + names);
        }
    }

    private void createBucket() {
        String name = "bucket" + ++names;
        tarn.names().buckets().create(name);
        Compression.set(tarn.names(), name, true);
        views.put(name, new ModelBucket(name));
        families.put(name, name);
    }

    private void restore() {
        if (snapshots().isEmpty()) {
            return;
        }
        String snapshot = pick(snapshots());
        String bucket = random.nextBoolean() ? Names.bucketOf(snapshot) : pick(buckets());
        String prefix = key(0);
        if (!families.get(bucket).equals(families.get(snapshot))) {
            refused(Reason.INVALID_ARGUMENT, () -> tarn.names().clones().restore(bucket, snapshot, prefix, "tester"));
            return;
        }
        ModelBucket restored = views.get(bucket).with(views.get(snapshot), prefix);
        if (!views.get(bucket).locksSurviveIn(restored)) {
            refused(Reason.PROTECTED, () -> tarn.names().clones().restore(bucket, snapshot, prefix, "tester"));
            return;
        }
        fork(
                bucket,
                tarn.names()
                        .clones()
                        .restore(bucket, snapshot, prefix, "tester")
                        .getName());
        views.put(bucket, restored);
    }

    private void deleteBucket() {
        String bucket = pick(buckets());
        if (buckets().size() > 1
                && pins.keySet().stream().noneMatch(name -> Names.bucketOf(name).equals(bucket))) {
            destroy(bucket);
        }
    }

    private void destroy(String bucket) {
        versionsOf(bucket).empty();
        views.remove(bucket);
        for (Snapshot snapshot : tarn.names().snapshots().list(bucket)) {
            refused(Reason.BUCKET_NOT_EMPTY, () -> tarn.names().buckets().delete(bucket));
            tarn.names().snapshots().delete(snapshot.getName(), true);
            assertThat(views.remove(snapshot.getName())).isNotNull();
        }
        tarn.names().buckets().delete(bucket);
        uploads.keySet().removeIf(upload -> upload.getBucket().equals(bucket));
    }

    private void pinOrRelease() {
        if (!pins.isEmpty()) {
            releasePins();
        } else if (!snapshots().isEmpty()) {
            String name = pick(snapshots());
            pins.put(
                    name, tarn.names().pins().pin(name, "tester", "audit", null).getId());
        }
    }

    private void releasePins() {
        pins.forEach((name, id) -> tarn.names().pins().release(name, id, "tester", "done"));
        pins.clear();
    }

    private void deleteEverything() {
        releasePins();
        buckets().forEach(this::destroy);
    }

    private void list() {
        String view = pick(views.keySet());
        String prefix = key(0);
        String delimiter = pick(DELIMITERS);
        Set<String> expected = new TreeSet<>(BY_BYTES);
        for (String key : current(view).keySet()) {
            int cut = delimiter.isEmpty() ? -1 : key.indexOf(delimiter, prefix.length());
            if (key.startsWith(prefix)) {
                expected.add(cut < 0 ? key : key.substring(0, cut + delimiter.length()));
            }
        }
        assertThat(listAll(view, prefix, delimiter))
                .as("%s under %s", view, prefix)
                .containsExactlyElementsOf(expected);
    }

    private List<String> listAll(String view, String prefix, String delimiter) {
        List<String> listed = new ArrayList<>();
        Listing<StoredObject> page = null;
        do {
            page = tarn.names()
                    .keys()
                    .list(
                            view,
                            new Listing.Query(
                                    prefix, delimiter, page == null ? "" : page.last(), 1 + random.nextInt(9)));
            Stream.concat(page.entries().stream().map(Listing.Entry::key), page.commonPrefixes().stream())
                    .sorted(BY_BYTES)
                    .forEach(listed::add);
        } while (page.truncated());
        return listed;
    }

    private void diff() {
        String from = pick(views.keySet());
        String to = pick(views.keySet());
        String prefix = random.nextBoolean() ? "" : key(0);
        Map<String, Value> before = current(from);
        Map<String, Value> after = current(to);
        Set<String> keys = new TreeSet<>(BY_BYTES);
        keys.addAll(before.keySet());
        keys.addAll(after.keySet());
        List<String> expected = keys.stream()
                .filter(key -> key.startsWith(prefix) && !Objects.equals(before.get(key), after.get(key)))
                .map(key -> key + before.containsKey(key) + after.containsKey(key))
                .toList();
        List<String> found = new ArrayList<>();
        tarn.names()
                .diffs()
                .between(
                        from,
                        to,
                        prefix,
                        change -> found.add(change.key() + (change.before() != null) + (change.after() != null)));
        assertThat(found).as("from %s to %s", from, to).isEqualTo(expected);
    }

    private void readRange() {
        String view = pick(views.keySet());
        String key = likelyKey(view);
        Value value = current(view).get(key);
        if (value == null) {
            refused(Reason.NO_SUCH_KEY, () -> tarn.get(view, key));
            return;
        }
        int from = random.nextInt(value.bytes().size() + 1);
        int to = random.nextInt(from, value.bytes().size() + 1);
        ByteString read = TestStore.drain(tarn.store.read(view, key, _ -> new ByteRange(from, to - from)));
        assertThat(read.equals(value.bytes().substring(from, to)))
                .as("%s/%s from %d to %d", view, key, from, to)
                .isTrue();
    }

    private void checkUsage(String view) {
        Stream<ByteString> versions = views.get(view)
                .allVersions()
                .filter(version -> version.value() != null)
                .map(version -> version.value().bytes());
        Stream<ByteString> parts = uploads.entrySet().stream()
                .filter(upload -> upload.getKey().getBucket().equals(view))
                .flatMap(upload -> upload.getValue().values().stream());
        Usage usage = tarn.names().quotas().usage(view);
        assertThat(usage.objects())
                .as(view)
                .isEqualTo(views.get(view).allVersions().count());
        assertThat(usage.bytes())
                .as(view)
                .isEqualTo(Stream.concat(versions, parts)
                        .mapToLong(ByteString::size)
                        .sum());
    }

    private void readEverything(String view) {
        checkUsage(view);
        NavigableMap<String, Value> expected = current(view);
        assertThat(listAll(view, "", "")).as(view).containsExactlyElementsOf(expected.keySet());
        versionsOf(view).readEverything();
        expected.forEach((key, value) -> assertThat(tarn.get(view, key).equals(value.bytes()))
                .as("%s/%s", view, key)
                .isTrue());
        if (Names.isSnapshot(view)) {
            Snapshot snapshot = tarn.names().snapshots().get(view);
            assertThat(snapshot.getTotals().getObjects()).as(view).isEqualTo(expected.size());
            assertThat(snapshot.getTotals().getBytes())
                    .isEqualTo(expected.values().stream()
                            .mapToLong(value -> value.bytes().size())
                            .sum());
        }
    }

    private void fork(String from, String to) {
        assertThat(views.put(to, new ModelBucket(Names.bucketOf(to)).with(views.get(from), "")))
                .isNull();
        families.put(to, families.get(from));
    }

    private List<String> buckets() {
        return views.keySet().stream().filter(name -> !Names.isSnapshot(name)).toList();
    }

    private List<String> snapshots() {
        return views.keySet().stream().filter(Names::isSnapshot).toList();
    }

    private String key(int fewestPieces) {
        StringBuilder key = new StringBuilder();
        for (int pieces = fewestPieces + random.nextInt(2); pieces > 0; pieces--) {
            key.append(pick(PIECES));
        }
        return key.toString();
    }

    private String likelyKey(String view) {
        return current(view).isEmpty() || random.nextInt(8) == 0
                ? key(1)
                : pick(current(view).keySet());
    }

    private ByteString content() {
        int dice = random.nextInt(100);
        int size = dice < 4 ? 0 : random.nextInt(dice < 88 ? 9000 : dice < 98 ? 400_000 : 3_000_000);
        return TestStore.mixed(random.nextLong(), size);
    }

    private <T> T pick(Collection<T> choices) {
        return List.copyOf(choices).get(random.nextInt(choices.size()));
    }
}
