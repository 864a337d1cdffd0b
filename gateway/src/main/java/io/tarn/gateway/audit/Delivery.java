package io.tarn.gateway.audit;

import io.tarn.metadata.Namespace;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.OwnWrites;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the store's settings, and copies the journals to its audit bucket. A batch is marked as delivered after its
 * object is stored, so a crash may repeat one but loses none. Names are random, so that nobody can take one first.
 */
final class Delivery {
    private static final Logger LOG = LoggerFactory.getLogger(Delivery.class);
    private static final int BATCH_BYTES = 8 << 20;
    /** All that a journal can hold, so that a busy kind cannot keep the others waiting for ever. */
    private static final int BATCHES_A_ROUND = 3 * Journal.SEGMENTS;

    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd/HHmmss.SSS", Locale.ROOT).withZone(ZoneOffset.UTC);

    private final OwnWrites writes;
    /** Fetched once, because each fetch makes background work yield as if to a client. */
    private final Namespace namespace;

    private final Map<Kind, Journal> journals;
    private volatile AuditSettings settings;
    private AuditSettings ofLastRound;
    private boolean failing;

    Delivery(ObjectStore store, Map<Kind, Journal> journals) {
        this.writes = new OwnWrites(store);
        this.namespace = store.namespace();
        this.journals = journals;
        settings = AuditSettings.DEFAULT;
        follow();
        ofLastRound = settings;
    }

    AuditSettings settings() {
        return settings;
    }

    void follow() {
        try {
            settings = AuditSettings.read(namespace.documents());
        } catch (RuntimeException e) {
            complain(e);
        }
    }

    /** A bucket that was just given up has one more round, so that it gets the line that says who did that. */
    synchronized void deliver() {
        AuditSettings target = ofLastRound.bucket().isEmpty() ? settings : ofLastRound;
        ofLastRound = settings;
        if (target.bucket().isEmpty()) {
            return;
        }
        try {
            for (Kind kind : Kind.values()) {
                deliver(kind, target);
            }
            failing = false;
        } catch (IOException | RuntimeException e) {
            complain(e);
        }
    }

    private void deliver(Kind kind, AuditSettings target) throws IOException {
        Journal journal = journals.get(kind);
        for (int i = 0; i < BATCHES_A_ROUND && journal != null; i++) {
            Journal.Batch batch = journal.undelivered(BATCH_BYTES);
            if (batch == null) {
                return;
            }
            if (namespace.buckets().get(target.bucket()).getId() != target.bucketId()) {
                throw new IOException("the bucket " + target.bucket() + " was made anew; run 'tarn audit set' again");
            }
            String key = kind.word() + "/" + TIME.format(Instant.now()) + "-" + UUID.randomUUID() + ".jsonl";
            writes.put(target.bucket(), key, "application/x-ndjson", batch.lines());
            journal.markDelivered(batch.end());
        }
    }

    private synchronized void complain(Exception cause) {
        if (!failing) {
            LOG.warn("The audit log waits in its files, and is not delivered for now: {}", cause.getMessage());
        }
        failing = true;
    }
}
