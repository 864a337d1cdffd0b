package io.tarn.objects;

import static io.tarn.metadata.proto.StorageClass.GLACIER_IR;
import static io.tarn.metadata.proto.StorageClass.STANDARD;
import static io.tarn.metadata.proto.StorageClass.STANDARD_IA;
import static io.tarn.objects.TestStore.random;
import static io.tarn.objects.TestStore.refused;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Listing;
import io.tarn.metadata.proto.Lifecycle.Filter;
import io.tarn.metadata.proto.Lifecycle.Rule;
import io.tarn.metadata.proto.Lifecycle.Transition;
import io.tarn.metadata.proto.StorageClass;
import io.tarn.metadata.proto.UploadName;
import io.tarn.objects.backup.Recovery;
import io.tarn.objects.tier.TierMoves;
import io.tarn.objects.tier.Tiers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TransitionTest {
    private static final int SIZE = 100_000;

    private TestStore tarn;
    private TierMoves far;
    private Path dir;

    @BeforeEach
    void open(@TempDir Path dir) throws IOException {
        this.dir = dir;
        tarn = new TestStore(dir);
        far = new TierMoves(tarn.store);
        tarn.names().buckets().create("data");
    }

    @AfterEach
    void close() {
        tarn.close();
        far.close();
    }

    private static Rule.Builder rule(String prefix) {
        return Rule.newBuilder()
                .setId(prefix)
                .setEnabled(true)
                .setFilter(Filter.newBuilder().setPrefix(prefix));
    }

    private static Transition.Builder to(StorageClass storageClass, int days) {
        return Transition.newBuilder().setTo(storageClass).setDays(days);
    }

    private void run(int daysFromNow) {
        TestStore.finish(tarn.store.tiers().transitions(Clock.offset(Clock.systemUTC(), Duration.ofDays(daysFromNow))));
        tarn.collect();
    }

    private StorageClass classOf(String bucket, String key) {
        return tarn.names().keys().get(bucket, key).getStorageClass();
    }

    /** In objects of {@link #SIZE}. */
    private long cold() {
        return tarn.store.tiers().report().tiers().getLast().storedBytes() / SIZE;
    }

    @Test
    void onlyWhatIsDueMovesAndSnapshotsDoNotNotice() {
        for (int i = 0; i < 4; i++) {
            tarn.put("data", "old/" + i, random(i, SIZE));
            tarn.put("data", "new/" + i, random(-i, SIZE));
        }
        UploadName upload = tarn.startUpload("data", "old/parts", List.of());
        tarn.putPart(upload, 1, random(8, SIZE));
        tarn.putPart(upload, 2, random(9, SIZE));
        tarn.complete(upload, 2);
        tarn.put("data", "old/empty", random(0, 0));
        tarn.copy("data", "old/0", "data", "old/twin");
        String snapshot = tarn.snapshot("data--snap-before");
        tarn.setLifecycle(
                "data",
                rule("old/")
                        .addTransitions(to(STANDARD_IA, 10))
                        .addTransitions(to(GLACIER_IR, 30))
                        .build());

        run(9);
        assertThat(classOf("data", "old/0")).isEqualTo(STANDARD);
        run(12);
        assertThat(classOf("data", "old/0")).isEqualTo(STANDARD_IA);
        assertThat(cold()).isZero();
        run(32);
        assertThat(List.of("old/0", "old/twin", "old/parts", "old/empty"))
                .allMatch(key -> classOf("data", key) == GLACIER_IR);
        assertThat(classOf("data", "new/0")).isEqualTo(STANDARD);
        assertThat(cold()).isEqualTo(6);

        int uploads = far.uploads();
        run(33);
        assertThat(far.uploads()).isEqualTo(uploads);
        assertThat(classOf(snapshot, "old/1")).isEqualTo(STANDARD);
        assertThat(tarn.get(snapshot, "old/1")).isEqualTo(random(1, SIZE));
        assertThat(tarn.get("data", "old/parts")).isEqualTo(random(8, SIZE).concat(random(9, SIZE)));
        List<String> changed = new ArrayList<>();
        tarn.names().diffs().between(snapshot, "data", "", change -> changed.add(change.key()));
        assertThat(changed).isEmpty();
    }

    @Test
    void compactionKeepsTheClass() {
        for (int i = 0; i < 4; i++) {
            tarn.put("data", "cold/" + i, random(i, SIZE));
            tarn.put("data", "warm/" + i, random(-i, SIZE));
        }
        tarn.setLifecycle(
                "data",
                rule("cold/").addTransitions(to(GLACIER_IR, 0)).build(),
                rule("warm/").addTransitions(to(STANDARD_IA, 0)).build());
        run(1);
        tarn.store.tiers().setPolicy(false, policy -> policy.setColdIdleSeconds(0));
        tarn.delete("data", "cold/0");
        tarn.delete("data", "warm/0");
        tarn.collect();
        assertThat(cold()).isEqualTo(3);
        assertThat(tarn.get("data", "cold/3")).isEqualTo(random(3, SIZE));
    }

    @Test
    void theNewestNoncurrentVersionsStay() {
        tarn.names().buckets().setVersioning("data", true);
        for (int i = 0; i < 4; i++) {
            tarn.put("data", "k", random(i, SIZE));
        }
        tarn.setLifecycle(
                "data",
                rule("").addNoncurrentTransitions(to(GLACIER_IR, 1).setNewerNoncurrentVersions(1))
                        .build());
        run(3);
        assertThat(tarn.names()
                        .keys()
                        .listVersions("data", new Listing.Query("", "", "", 9), "")
                        .entries())
                .extracting(entry -> entry.value().getStorageClass())
                .containsExactly(STANDARD, STANDARD, GLACIER_IR, GLACIER_IR);
        assertThat(cold()).isEqualTo(2);
    }

    @Test
    void theRemoteIsFreeOnlyOnceTheColdTierIsEmpty() {
        tarn.put("data", "k", random(1, SIZE));
        tarn.store.tiers().setPolicy(false, policy -> policy.setColdIdleSeconds(0));
        tarn.collect();
        assertThat(far.objects()).hasSize(1);
        refused(Reason.CONFLICT, () -> tarn.store.remotes().remove("far"));
        refused(Reason.CONFLICT, () -> tarn.store.tiers().openCold("far", "other", ""));
        refused(Reason.CONFLICT, () -> tarn.store.remotes().remove("far"));

        tarn.store.tiers().closeCold();
        tarn.collect();
        tarn.restart();
        tarn.collect();
        assertThat(far.objects()).isEmpty();
        tarn.store.remotes().remove("far");
        assertThat(tarn.get("data", "k")).isEqualTo(random(1, SIZE));
    }

    @Test
    void aMirrorsReadsBringNothingBack() {
        tarn.put("data", "k", random(1, SIZE));
        tarn.store.tiers().setPolicy(false, policy -> policy.setColdIdleSeconds(0));
        tarn.collect();
        assertThat(coldAfterReading(tarn.store.direct().unnoticed())).isOne();
        assertThat(coldAfterReading(tarn.store.direct())).isZero();
    }

    private long coldAfterReading(ReadPath path) {
        for (int i = 0; i < 4; i++) {
            try (ObjectReader reader = path.read("data", "k", _ -> new ByteRange(0, SIZE))) {
                while (reader.remaining() > 0) {
                    Objects.requireNonNull(reader.next()).close();
                }
            }
        }
        tarn.collect();
        return cold();
    }

    @Test
    void coldDataOutlivesTheLossOfAllMetadata() throws IOException {
        tarn.put("data", "k", random(1, SIZE));
        tarn.store.tiers().setPolicy(false, policy -> policy.setColdIdleSeconds(0));
        tarn.collect();
        assertThat(cold()).isEqualTo(1);
        tarn.close();
        Files.move(dir.resolve("metadata"), dir.resolve("lost"));
        Recovery.run(Site.alone(List.of(dir)), new Recovery.Request(null, List.of(), false, false), _ -> {});
        tarn = new TestStore(dir);
        assertThat(tarn.get("data", "k")).isEqualTo(random(1, SIZE));
    }

    @Test
    void aPolicyThatCannotBeMetIsRefused() {
        Tiers tiers = tarn.store.tiers();
        assertThat(refused(Reason.INVALID_ARGUMENT, () -> tiers.setPolicy(true, policy -> policy.setFastAgeSeconds(9))))
                .hasMessageContaining("no node has the class nvme");
        refused(Reason.INVALID_ARGUMENT, () -> tiers.setPolicy(false, policy -> policy.setColdIdleSeconds(-2)));
        refused(Reason.INVALID_ARGUMENT, () -> tiers.openCold("far", "cold", "a/../b"));
        refused(Reason.INVALID_ARGUMENT, () -> tiers.openCold("near", "cold", ""));
        tiers.closeCold();
        refused(Reason.INVALID_ARGUMENT, () -> tiers.setPolicy(false, policy -> policy.setColdIdleSeconds(9)));
        far.close();
        assertThat(refused(Reason.INVALID_ARGUMENT, () -> tiers.openCold("far", "cold", "")))
                .hasMessageContaining("refused");
    }
}
