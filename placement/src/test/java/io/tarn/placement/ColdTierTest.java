package io.tarn.placement;

import static io.tarn.placement.TestStore.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cluster.StoreException.Reason;
import io.tarn.placement.TestStore.Blob;
import io.tarn.placement.stored.ColdTarget;
import io.tarn.placement.stored.Tier;
import io.tarn.placement.stored.TierPolicy;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real shards, and a cold store in memory that can fail, lie and stall. */
class ColdTierTest {
    private static final ColdTarget TARGET =
            ColdTarget.newBuilder().setRemote("far").setBucket("cold").build();

    private static final class Bucket implements ColdStore {
        final Map<String, byte[]> objects = new ConcurrentHashMap<>();
        final AtomicInteger gets = new AtomicInteger();
        volatile boolean down;
        volatile Consumer<byte[]> onPut = _ -> {};

        @Override
        public void put(ColdTarget target, String name, long length, Supplier<InputStream> bytes) throws IOException {
            answer();
            byte[] object = bytes.get().readAllBytes();
            assertThat(object.length).isEqualTo(length);
            onPut.accept(object);
            objects.put(name, object);
        }

        @Override
        public byte[] get(ColdTarget target, String name, long position, int length) throws IOException {
            answer();
            byte[] object = objects.getOrDefault(name, new byte[0]);
            if (object.length > 0) gets.incrementAndGet();
            return Arrays.copyOfRange(
                    object, (int) Math.min(position, object.length), (int) Math.min(position + length, object.length));
        }

        @Override
        public long length(ColdTarget target, String name) throws IOException {
            answer();
            return objects.containsKey(name) ? objects.get(name).length : -1;
        }

        @Override
        public void delete(ColdTarget target, String name) throws IOException {
            answer();
            objects.remove(name);
        }

        private void answer() throws IOException {
            if (down) throw new IOException("no answer");
        }
    }

    private final Bucket bucket = new Bucket();
    private TestStore store;

    @BeforeEach
    void open(@TempDir Path dir) {
        store = new TestStore(dir);
        store.placement.tiers().connect(() -> bucket);
        change(policy -> policy.setCold(TARGET).setHotReads(0));
    }

    @AfterEach
    void close() {
        store.close();
    }

    private void change(UnaryOperator<TierPolicy.Builder> change) {
        store.placement.tiers().change(change);
    }

    private void restart() {
        store.restart();
        store.placement.tiers().connect(() -> bucket);
    }

    private Blob putCold(int size) {
        return store.put(size, store.placement.upload(Urgency.CLIENT, null, Tier.COLD), _ -> {});
    }

    private List<String> findings(boolean deep) {
        return store.placement.admin().check(0, deep).findings();
    }

    @Test
    void anyRangeReadsTheSameAndOnlyGarbageIsDeleted() throws IOException {
        Random random = new Random(1);
        for (int size : new int[] {1, 4092, 300_000, 9 << 20}) store.put(size);
        store.settle();
        store.verify();
        change(policy -> policy.setColdIdleSeconds(0));
        store.settle();
        assertThat(store.shardFiles()).isEmpty();
        assertThat(store.placement.stats().bytesOnDisk()).isZero();
        assertThat(bucket.objects.keySet()).isNotEmpty().allMatch(name -> name.startsWith(store.id + "/v1/"));
        assertThat(findings(true)).isEmpty();
        store.verify();
        Blob large = List.copyOf(store.blobs).getLast();
        Extent extent = large.extents().getFirst();
        for (int i = 0; i < 200; i++) {
            int from = random.nextInt((int) extent.length());
            ByteBuffer into = ByteBuffer.allocate(random.nextInt(Math.min((int) extent.length() - from, 600_000)) + 1);
            store.placement.read(extent.container(), extent.offset() + from, into);
            assertThat(into.flip()).isEqualTo(ByteBuffer.wrap(large.bytes(), from, into.limit()));
        }

        bucket.objects.put("another store's", new byte[1]);
        store.retireAll();
        store.maintain();
        assertThat(bucket.objects).containsOnlyKeys("another store's");
    }

    @Test
    void aStreamIsFetchedInBlocks() {
        Extent extent = putCold(9 << 20).extents().getFirst();
        store.settle();
        bucket.gets.set(0);
        for (int at = 0; at < 8 << 20; at += 64 << 10)
            store.placement.read(extent.container(), at, ByteBuffer.allocate(64 << 10));
        assertThat(bucket.gets.get()).isBetween(2, 5);
    }

    @Test
    void aBadUploadCostsNoLocalShard() throws IOException {
        bucket.onPut = object -> object[object.length - 9] ^= 1;
        putCold(3 << 20);
        store.settle();
        assertThat(bucket.objects).isEmpty();
        store.verifyFullProtection();

        bucket.onPut = _ -> {};
        store.placement.audit();
        store.maintain();
        assertThat(store.shardFiles()).isEmpty();
        store.verify();
    }

    @Test
    void aStoreThatRefusesUploadsIsReportedAndHoldsUpNoDrain() {
        bucket.onPut = _ -> {
            throw new IllegalStateException("over the quota");
        };
        putCold(3 << 20);
        store.settle();
        ClusterAdmin admin = store.placement.admin();
        assertThat(admin.report().problems()).singleElement().asString().contains("go cold", "over the quota");

        admin.drain("1");
        store.placement.audit();
        store.maintain();
        assertThat(admin.report().nodes().getFirst().shards()).isZero();

        bucket.onPut = _ -> {};
        store.placement.audit();
        store.maintain();
        assertThat(admin.report().problems()).noneMatch(problem -> problem.contains("cold"));
        assertThat(bucket.objects).isNotEmpty();
        store.verify();
    }

    @Test
    void anUploadThatHangsDoesNotHoldUpAStop() {
        AtomicBoolean hangs = new AtomicBoolean();
        bucket.onPut = _ -> {
            hangs.set(true);
            while (!Thread.interrupted()) LockSupport.park();
            throw new IllegalStateException("interrupted");
        };
        putCold(100_000);
        store.sealAll();
        TestCluster.await(() -> store.placement.maintain() && hangs.get());
        store.close();
        bucket.onPut = _ -> {};
        restart();
        store.maintain();
        assertThat(bucket.objects).hasSize(1);
        store.verify();
    }

    @Test
    void damageIsNeverServedAndIsReportedUntilItIsUndone() {
        Blob blob = putCold(100_000);
        store.settle();
        byte[] object = bucket.objects.values().iterator().next();
        object[50_000] ^= 1;
        assertRefused(Reason.DATA_LOST, () -> store.get(blob));
        assertThat(findings(false)).isEmpty();
        assertThat(findings(true)).singleElement().asString().contains("the cold tier", "damaged");
        store.maintain();
        assertThat(store.placement.stats().beyondRepair()).isEqualTo(1);

        object[50_000] ^= 1;
        restart();
        store.verify();
        bucket.objects.clear();
        assertThat(findings(false)).singleElement().asString().contains("is missing");
    }

    @Test
    void anOutageTouchesColdDataOnly() {
        Blob cold = putCold(100_000);
        Blob local = store.put(100_000);
        store.settle();
        bucket.down = true;
        assertRefused(Reason.UNAVAILABLE, () -> store.get(cold));
        Blob waiting = putCold(100_000);
        store.settle();
        assertThat(store.get(local)).isEqualTo(local.bytes());
        assertThat(store.get(waiting)).isEqualTo(waiting.bytes());
        assertThat(store.placement.admin().report().problems())
                .singleElement()
                .asString()
                .contains("no answer");
        assertThat(store.placement.stats().awaitingRepair()).isZero();

        bucket.down = false;
        TestCluster.await(() -> !store.placement.maintain() && bucket.objects.size() == 2);
        store.verify();
    }

    @Test
    void aHotContainerComesBackUnlessItIsPinned() {
        Blob pinned = putCold(100_000);
        Blob free = store.put(100_000);
        change(policy -> policy.setColdIdleSeconds(0).setHotReads(2));
        store.settle();
        assertThat(bucket.objects).hasSize(2);
        for (int i = 0; i < 3; i++) store.verify();
        store.placement.audit();
        store.maintain();
        assertThat(bucket.objects).hasSize(1);
        restart();
        bucket.down = true;
        assertThat(store.get(free)).isEqualTo(free.bytes());
        assertRefused(Reason.UNAVAILABLE, () -> store.get(pinned));
    }

    @Test
    void theTargetMovesOnlyOnceEverythingIsBack() {
        putCold(3 << 20);
        store.settle();
        UnaryOperator<TierPolicy.Builder> elsewhere =
                policy -> policy.setCold(TARGET.toBuilder().setBucket("other"));
        assertRefused(Reason.CONFLICT, () -> change(elsewhere));
        change(policy -> policy.setCold(TARGET.toBuilder().setClosing(true)));
        store.settle();
        assertThat(bucket.objects).isEmpty();
        store.verifyFullProtection();
        change(elsewhere);
    }

    @Test
    void anUploadToAFormerTargetIsNeverSwitchedTo() throws IOException {
        putCold(100_000);
        bucket.onPut = _ -> change(
                policy -> policy.setCold(TARGET.toBuilder().setBucket("other").setClosing(true)));
        store.settle();
        assertThat(store.shardFiles()).isNotEmpty();
        bucket.objects.clear();
        store.verifyFullProtection();
    }
}
