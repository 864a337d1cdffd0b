package io.tarn.objects.tier;

import static io.tarn.objects.Refusals.invalid;
import static io.tarn.objects.Refusals.refuseUnless;

import io.tarn.cluster.Pacer;
import io.tarn.ec.Scheme;
import io.tarn.metadata.LifecyclePass;
import io.tarn.metadata.proto.StorageClass;
import io.tarn.objects.Job;
import io.tarn.objects.Managers;
import io.tarn.objects.mirror.Targets;
import io.tarn.objects.remote.Remotes;
import io.tarn.placement.ColdStore;
import io.tarn.placement.TierAdmin;
import io.tarn.placement.Upload;
import io.tarn.placement.Urgency;
import io.tarn.placement.stored.ColdTarget;
import io.tarn.placement.stored.Tier;
import io.tarn.placement.stored.TierPolicy;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Joins S3's storage classes, lifecycle transitions and remotes to the container manager's tiers. */
public final class Tiers implements AutoCloseable {
    private static final String REMOTE_USER = "the cold tier";
    private static final Duration TICK = Duration.ofSeconds(1);
    private static final long LONGEST_SECONDS = Duration.ofDays(36_500).toSeconds();
    private static final Pattern BUCKET = Pattern.compile("[\\w.-]{3,255}");
    private static final Pattern PREFIX = Pattern.compile("(?:[\\w-][\\w.=-]*/)*");
    private static final int LONGEST_PREFIX = 512;

    private final Managers managers;
    private final Remotes remotes;
    private final TierAdmin admin;
    private final List<Job> jobs;
    private volatile boolean open = true;

    public Tiers(Managers managers, Remotes remotes) {
        this.managers = managers;
        this.remotes = remotes;
        admin = managers.placement().tiers();
        admin.connect(() -> new S3ColdStore(remotes));
        LifecyclePass transitions = transitions(InstantSource.system());
        Pacer pacer = managers.pacer();
        jobs = List.of(
                Job.draining("transitions", TICK, () -> leads() && pacer.call(transitions::step)),
                Job.repeating("cold-tier", TICK, () -> {
                    if (leads()) {
                        keepRemote();
                    }
                }));
    }

    /** Null for bytes that follow the policy. */
    static @Nullable Tier tierOf(StorageClass storageClass) {
        return switch (storageClass) {
            case STANDARD, UNRECOGNIZED -> null;
            case EXPRESS_ONEZONE -> Tier.FAST;
            case STANDARD_IA -> Tier.CAPACITY;
            case GLACIER_IR -> Tier.COLD;
        };
    }

    /** Starts a client's upload in a bucket's own scheme, or in the store's if that is null. */
    public Upload upload(@Nullable Scheme scheme, StorageClass storageClass) {
        return managers.placement().upload(Urgency.CLIENT, scheme, tierOf(storageClass));
    }

    /** Why bytes in this scheme cannot have the class. Empty if they can. */
    public String obstacle(StorageClass storageClass, @Nullable Scheme scheme) {
        Tier tier = tierOf(storageClass);
        return tier == null ? "" : admin.obstacle(tier, scheme);
    }

    public TierAdmin.Report report() {
        return admin.report();
    }

    /**
     * Changes the policy's times and limits, but not its cold target. What could have no effect is refused.
     *
     * @param forFast whether the change is about the fast class
     */
    public void setPolicy(boolean forFast, Consumer<TierPolicy.Builder> change) {
        String notApart = forFast ? admin.report().notApart() : "";
        refuseUnless(notApart.isEmpty(), "Nothing can drain from the fast class: " + notApart + ".");
        admin.change(policy -> {
            boolean wentCold = policy.hasColdIdleSeconds();
            change.accept(policy);
            refuseUnless(
                    wentCold || !policy.hasColdIdleSeconds() || isOpen(policy.getCold()),
                    "There is no cold tier. Name its bucket first with 'tarn tier cold'.");
            refuseUnless(
                    policy.getFastFillPercent() >= 1 && policy.getFastFillPercent() <= 95,
                    "The fast class may be filled to between 1 and 95 percent.");
            refuseUnless(
                    LongStream.of(policy.getFastAgeSeconds(), policy.getFastIdleSeconds(), policy.getColdIdleSeconds())
                            .allMatch(seconds -> seconds >= 0 && seconds <= LONGEST_SECONDS),
                    "A time must be between 0 and 100 years.");
            refuseUnless(
                    policy.getHotReads() >= 0 && policy.getHotReads() <= 1000, "Hot reads must be from 0 to 1,000.");
            return policy;
        });
    }

    /** Opens the cold tier, once an object has been written there, read and deleted. */
    public synchronized void openCold(String remote, String bucket, String folder) {
        String prefix = folder.isEmpty() || folder.endsWith("/") ? folder : folder + "/";
        refuseUnless(BUCKET.matcher(bucket).matches(), "The cold tier needs the name of a bucket.");
        refuseUnless(
                prefix.length() <= LONGEST_PREFIX && PREFIX.matcher(prefix).matches(),
                "The cold tier's folder may have 512 letters, digits and - _ . = /, and no part may be empty or start with a dot.");
        ColdTarget target = ColdTarget.newBuilder()
                .setRemote(remote)
                .setBucket(bucket)
                .setPrefix(prefix)
                .build();
        remotes.requireWritable(remote, bucket, prefix);
        tryOut(target);
        // After the slow steps, which leaves a new mirror the least time to slip in.
        new Targets(managers, remotes).requireFree(target);
        remotes.retain(remote, REMOTE_USER);
        try {
            admin.change(policy -> policy.setCold(target));
        } finally {
            keepRemote();
        }
    }

    private void tryOut(ColdTarget target) {
        ColdStore store = new S3ColdStore(remotes);
        String name = ".tarn-probe-" + UUID.randomUUID();
        byte[] bytes = {1, 2, 3};
        String refusal = "The cold tier cannot use %s/%s: ".formatted(target.getRemote(), target.getBucket());
        try {
            store.put(target, name, bytes.length, () -> new ByteArrayInputStream(bytes));
            try {
                refuseUnless(
                        Arrays.equals(store.get(target, name, 1, 1), new byte[] {2}),
                        refusal + "it gave other bytes back.");
            } finally {
                store.delete(target, name);
            }
            refuseUnless(store.get(target, name, 0, 1).length == 0, refusal + "it kept an object that was deleted.");
        } catch (IOException e) {
            throw invalid(refusal + e.getMessage() + ".");
        }
    }

    /** Starts bringing everything back. The remote is free once the last object is deleted. */
    public void closeCold() {
        admin.change(policy -> policy.hasCold()
                ? policy.clearColdIdleSeconds()
                        .setCold(policy.getCold().toBuilder().setClosing(true))
                : policy);
    }

    private static boolean isOpen(ColdTarget target) {
        return !target.getRemote().isEmpty() && !target.getClosing();
    }

    /** The two managers change apart: a crash, a race or a recovery may leave the wrong remote marked, or none. */
    private synchronized void keepRemote() {
        String inUse = admin.remoteInUse();
        for (Remotes.Entry entry : remotes.list()) {
            String name = entry.remote().name();
            boolean kept = entry.users().contains(REMOTE_USER);
            if (name.equals(inUse) && !kept) {
                remotes.retain(name, REMOTE_USER);
            } else if (!name.equals(inUse) && kept) {
                remotes.release(name, REMOTE_USER);
            }
        }
    }

    private boolean leads() {
        return open && managers.namespace().leads();
    }

    /** A new one each time: it remembers how far it has got. */
    public LifecyclePass transitions(InstantSource clock) {
        return LifecyclePass.ofTransitions(managers.namespace(), clock, mover());
    }

    LifecyclePass.Mover mover() {
        return new Transitions(managers, this::leads);
    }

    /** Does the background work that is due before it returns. */
    public void settle() {
        for (Job job : jobs) {
            for (boolean more = true; more; ) {
                more = job.step();
            }
        }
    }

    @Override
    public void close() {
        open = false;
        jobs.forEach(Job::close);
    }
}
