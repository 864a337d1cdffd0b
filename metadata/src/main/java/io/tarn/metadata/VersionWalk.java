package io.tarn.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cluster.View;
import io.tarn.metadata.proto.StoredObject;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Walks all versions by key and then newest first, by merging the current objects with the rows of {@link VersionKeys}. */
final class VersionWalk implements Listing.Source<StoredObject>, AutoCloseable {
    private final Scope scope;
    private final Ahead currents;
    private final Ahead others;
    private final byte[] resumedKey;
    private final long resumedBelow;

    private byte[] key = Table.NOTHING;
    private byte[] keyEnd = Table.NOTHING;
    private @Nullable StoredObject latest;
    // It has a row of its own, and waits here for its turn among the numbered versions.
    private @Nullable StoredObject noncurrentNull;
    private @Nullable StoredObject value;

    VersionWalk(View view, Scope scope, Listing.Query query, String afterVersion) {
        this.scope = scope;
        byte[] prefix = query.prefix().getBytes(UTF_8);
        resumedKey = query.after().getBytes(UTF_8);
        resumedBelow = sequenceAt(new Versions(view, scope, query.after()), afterVersion);
        byte[] from = resumedBelow > 0 && Layers.startsWith(resumedKey, prefix)
                ? resumedKey
                : Listing.start(prefix, resumedKey);
        currents = new Ahead(new Walk(view, scope.point(), from, Layers.endOf(prefix)));
        others = new Ahead(
                new Walk(view, scope.point(), VersionKeys.under(from), Layers.endOf(VersionKeys.under(prefix))));
    }

    private static long sequenceAt(Versions versions, String position) {
        if (!position.equals(VersionKeys.NULL_ID)) {
            return Math.max(0, VersionKeys.sequenceOf(position));
        }
        StoredObject version = versions.find(position);
        return version == null ? 0 : version.getSequence();
    }

    @Override
    public boolean next() {
        value = nextOfKey();
        while (value == null && nextKey()) {
            value = nextOfKey();
        }
        return value != null;
    }

    private @Nullable StoredObject nextOfKey() {
        StoredObject next = latest;
        if (next != null) {
            latest = null;
        } else if (others.isBelow(keyEnd)
                && (noncurrentNull == null || others.walk.value().getSequence() > noncurrentNull.getSequence())) {
            next = others.take();
        } else {
            next = noncurrentNull;
            noncurrentNull = null;
        }
        return next;
    }

    private boolean nextKey() {
        if (!currents.valid && !others.valid) {
            return false;
        }
        byte[] other = others.valid ? VersionKeys.keyOf(others.walk.key()) : Layers.END;
        key = currents.valid ? Layers.min(currents.walk.key(), other) : other;
        keyEnd = VersionKeys.end(key);
        latest = currents.takeIfAt(key);
        if (others.isBelow(keyEnd)) {
            latest = latest == null ? others.takeIfAt(VersionKeys.latestMarker(key)) : latest;
            noncurrentNull = others.takeIfAt(VersionKeys.noncurrentNull(key));
        }
        if (Arrays.equals(key, resumedKey)) {
            latest = unlessListed(latest);
            noncurrentNull = unlessListed(noncurrentNull);
            others.skipTo(VersionKeys.noncurrent(key, resumedBelow - 1));
        }
        return true;
    }

    private @Nullable StoredObject unlessListed(@Nullable StoredObject version) {
        return version != null && scope.show(version).getSequence() < resumedBelow ? version : null;
    }

    @Override
    public void seek(byte[] from) {
        latest = null;
        noncurrentNull = null;
        currents.skipTo(from);
        others.skipTo(VersionKeys.under(from));
    }

    @Override
    public byte[] key() {
        return key;
    }

    @Override
    public StoredObject value() {
        return scope.show(Objects.requireNonNull(value));
    }

    @Override
    public void close() {
        currents.walk.close();
        others.walk.close();
    }

    /** A walk that stands on the next row to be taken. */
    private static final class Ahead {
        final Walk walk;
        boolean valid;

        Ahead(Walk walk) {
            this.walk = walk;
            valid = walk.next();
        }

        boolean isBelow(byte[] row) {
            return valid && Arrays.compareUnsigned(walk.key(), row) < 0;
        }

        StoredObject take() {
            StoredObject taken = walk.value();
            valid = walk.next();
            return taken;
        }

        @Nullable
        StoredObject takeIfAt(byte[] row) {
            return valid && Arrays.equals(walk.key(), row) ? take() : null;
        }

        void skipTo(byte[] row) {
            if (isBelow(row)) {
                walk.seek(row);
                valid = walk.next();
            }
        }
    }
}
