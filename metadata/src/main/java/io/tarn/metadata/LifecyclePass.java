package io.tarn.metadata;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Expired;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Upload;
import io.tarn.metadata.proto.UploadName;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Applies lifecycle rules, a page at a time. A bucket is gone through once a day, since things fall due at midnight, and
 * again when its settings change. Buckets take turns. For one thread.
 *
 * <p>Pages are judged outside the log, and the state machine deletes only what is still as it was judged. So nothing is
 * stored, and a pass that starts over, or runs in two processes at once, does no harm.
 *
 * <p>Transitions have a pass of their own, so that a long copy delays no deletion.
 */
public final class LifecyclePass {
    private static final int PAGE = 250;
    private static final int LOOK_EVERY_SECONDS = 60;
    /** The most noncurrent versions that a rule may keep. */
    public static final int MOST_KEPT = 100;

    /** Brings bytes to the class that their versions are about to get. */
    public interface Mover {
        /** Returns those whose bytes are there. */
        List<Expired> move(String bucket, List<Expired> due);
    }

    private record Round(long day, long settingsRevision) {}

    private final Buckets buckets;
    private final Keys keys;
    private final Uploads uploads;
    private final InstantSource clock;
    private final @Nullable Mover mover;
    private final Deque<Scan> scans = new ArrayDeque<>();
    private Map<String, Round> begun = Map.of();
    private long nextLookSeconds;

    LifecyclePass(Buckets buckets, Keys keys, Uploads uploads, InstantSource clock) {
        this(buckets, keys, uploads, clock, null);
    }

    private LifecyclePass(Buckets buckets, Keys keys, Uploads uploads, InstantSource clock, @Nullable Mover mover) {
        this.mover = mover;
        this.buckets = buckets;
        this.keys = keys;
        this.uploads = uploads;
        this.clock = clock;
    }

    /** A pass that applies only the transitions. */
    public static LifecyclePass ofTransitions(Namespace namespace, InstantSource clock, Mover mover) {
        return new LifecyclePass(namespace.buckets(), namespace.keys(), namespace.uploads(), clock, mover);
    }

    /** Does one page. False if there was nothing to do. After an exception, a later step tries that page again. */
    public boolean step() {
        long now = clock.instant().getEpochSecond();
        if (now >= nextLookSeconds) {
            plan(now / Expiry.DAY_SECONDS);
            nextLookSeconds = now + LOOK_EVERY_SECONDS;
        }
        Scan scan = scans.poll();
        if (scan == null) {
            return false;
        }
        boolean more = true;
        try {
            more = buckets.get(scan.bucket.getName()).getSettingsRevision() == scan.bucket.getSettingsRevision()
                    && scan.page(now);
        } catch (StoreException e) {
            if (e.reason() != Reason.NO_SUCH_BUCKET) {
                throw e;
            }
            more = false;
        } finally {
            if (more) {
                scans.add(scan);
            }
        }
        return true;
    }

    private void plan(long day) {
        Set<String> busy = scans.stream().map(scan -> scan.bucket.getName()).collect(Collectors.toSet());
        Map<String, Round> rounds = new HashMap<>();
        List<Scan> added = new ArrayList<>();
        for (Bucket bucket : buckets.list("", "", Integer.MAX_VALUE)) {
            Round last = begun.get(bucket.getName());
            Round round = last != null && busy.contains(bucket.getName())
                    ? last
                    : new Round(day, bucket.getSettingsRevision());
            rounds.put(bucket.getName(), round);
            if (!round.equals(last)) {
                Expiry expiry = buckets.expiry(bucket);
                (mover == null ? expiry.prefixes() : expiry.transitionPrefixes())
                        .forEach(prefix -> added.add(new VersionScan(bucket, expiry, prefix)));
                if (mover == null && expiry.abortsUploads()) {
                    added.add(new UploadScan(bucket, expiry));
                }
            }
        }
        scans.addAll(added);
        begun = rounds;
    }

    private static boolean isDue(Expiry.@Nullable Due due, long nowSeconds) {
        return due != null && due.epochSecond() <= nowSeconds;
    }

    private abstract static class Scan {
        final Bucket bucket;
        final Expiry expiry;
        String afterKey = "";
        String afterId = "";

        Scan(Bucket bucket, Expiry expiry) {
            this.bucket = bucket;
            this.expiry = expiry;
        }

        /** Returns whether there is another. */
        abstract boolean page(long nowSeconds);
    }

    private final class VersionScan extends Scan {
        private final String prefix;
        // Of the key at hand: the sequences of its latest version, and of the noncurrent objects met since.
        private List<Long> newerAtPageEnd = List.of();

        VersionScan(Bucket bucket, Expiry expiry, String prefix) {
            super(bucket, expiry);
            this.prefix = prefix;
        }

        @Override
        boolean page(long nowSeconds) {
            Listing<StoredObject> page =
                    keys.listVersions(bucket.getName(), new Listing.Query(prefix, "", afterKey, PAGE), afterId);
            List<Listing.Entry<StoredObject>> entries = page.entries();
            List<Long> newer = new ArrayList<>(newerAtPageEnd);
            List<Expired> expired = new ArrayList<>();
            for (int i = 0; i < entries.size(); i++) {
                String key = entries.get(i).key();
                StoredObject version = entries.get(i).value();
                int countedOn;
                if (Keys.isLatest(version)) {
                    newer.clear();
                    boolean hasOlder =
                            i + 1 < entries.size() && entries.get(i + 1).key().equals(key);
                    countedOn = isLatestDue(key, version, hasOlder, nowSeconds) ? 0 : Integer.MAX_VALUE;
                } else {
                    int kept = expiry.keptBefore(key, version, nowSeconds).orElse(MOST_KEPT + 1);
                    countedOn = kept == 0 ? 0 : kept + 1;
                }
                if (mover != null) {
                    expiry.transition(key, version, Math.max(0, newer.size() - 1), nowSeconds)
                            .ifPresent(to -> expired.add(Expired.newBuilder()
                                    .setKey(key)
                                    .setVersion(version)
                                    .setTransition(to)
                                    .build()));
                } else if (countedOn <= newer.size()) {
                    expired.add(Expired.newBuilder()
                            .setKey(key)
                            .setVersion(version)
                            .addAllNewer(newer.subList(0, countedOn))
                            .build());
                }
                if (newer.size() <= MOST_KEPT && (Keys.isLatest(version) || !version.getDeleteMarker())) {
                    newer.add(version.getSequence());
                }
            }
            List<Expired> ready = mover == null ? expired : mover.move(bucket.getName(), expired);
            if (!ready.isEmpty()) {
                keys.expire(bucket, ready);
            }
            if (page.truncated()) {
                afterKey = page.last();
                afterId = Keys.positionOf(entries.getLast().value());
                newerAtPageEnd = newer;
            }
            return page.truncated();
        }

        private boolean isLatestDue(String key, StoredObject latest, boolean hasOlder, long nowSeconds) {
            return latest.getDeleteMarker()
                    ? !hasOlder && isDue(expiry.ofLoneMarker(key, latest), nowSeconds)
                    : isDue(expiry.ofObject(key, latest), nowSeconds);
        }
    }

    private final class UploadScan extends Scan {
        UploadScan(Bucket bucket, Expiry expiry) {
            super(bucket, expiry);
        }

        @Override
        boolean page(long nowSeconds) {
            Listing<Upload> page = uploads.list(bucket.getName(), new Listing.Query("", "", afterKey, PAGE), afterId);
            for (Listing.Entry<Upload> entry : page.entries()) {
                boolean due = isDue(expiry.ofUpload(entry.value()), nowSeconds);
                if (due) {
                    abort(entry.value());
                }
                afterKey = entry.key();
                afterId = entry.value().getId();
                if (due) {
                    return true; // one a step, as each may have ten thousand parts
                }
            }
            return page.truncated();
        }

        private void abort(Upload upload) {
            try {
                uploads.abort(UploadName.newBuilder()
                        .setBucket(bucket.getName())
                        .setKey(upload.getKey())
                        .setId(upload.getId())
                        .build());
            } catch (StoreException e) {
                if (e.reason() != Reason.NO_SUCH_UPLOAD) {
                    throw e;
                }
            }
        }
    }
}
