package io.tarn.cli.versions;

import io.tarn.cli.client.Output;
import io.tarn.cli.client.Units;
import io.tarn.cli.versions.Finding.Kind;
import io.tarn.gateway.admin.Json;
import io.tarn.gateway.manifest.InOrder;
import io.tarn.gateway.manifest.Manifest;
import io.tarn.gateway.manifest.ManifestReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Walks a manifest and what is really there side by side, and shows each difference. */
final class Comparison {
    private final Manifest manifest;
    private final Output out;
    private final Map<Kind, Long> totals = new TreeMap<>(Map.of(Kind.MATCHED, 0L));
    private final AtomicLong readBytes = new AtomicLong();

    /** @param manifest what an earlier reading of the file found */
    Comparison(Manifest manifest, Output out) {
        this.manifest = manifest;
        this.out = out;
    }

    void run(Path file, Holdings holdings) throws IOException {
        try (InputStream in = Files.newInputStream(file);
                InOrder<Finding> work = new InOrder<>(this::note)) {
            ManifestReader entries = new ManifestReader(in, file.toString());
            Holdings.Item item = holdings.next();
            for (Manifest.Entry entry = entries.next(); entry != null; entry = entries.next()) {
                for (;
                        item != null && Manifest.KEY_ORDER.compare(item.key(), entry.key()) < 0;
                        item = holdings.next()) {
                    work.add(extra(item));
                }
                if (item != null && item.key().equals(entry.key())) {
                    work.add(comparing(entry, item, work));
                    item = holdings.next();
                } else {
                    Finding absent = holdings.absent(entry);
                    work.add(() -> absent);
                }
            }
            for (; item != null; item = holdings.next()) {
                work.add(extra(item));
            }
            work.finish();
            if (!entries.finish().equals(manifest)) {
                throw new IOException(file + " changed while it was being read");
            }
        }
    }

    private static Supplier<Finding> extra(Holdings.Item item) {
        return () -> new Finding(Kind.EXTRA, item.key(), null);
    }

    private Supplier<Finding> comparing(Manifest.Entry entry, Holdings.Item item, InOrder<Finding> work) {
        return () -> {
            if (item.size() != entry.size()) {
                return new Finding(
                        Kind.CHANGED,
                        entry.key(),
                        item.size() < 0 ? "a link or special file" : "size " + item.size() + ", was " + entry.size());
            }
            try {
                String sha256 = item.digest().compute(count -> {
                    work.checkOpen();
                    out.progress("Verifying", readBytes.addAndGet(count), manifest.bytes());
                });
                return new Finding(sha256.equals(entry.sha256()) ? Kind.MATCHED : Kind.CHANGED, entry.key(), null);
            } catch (IOException e) {
                return new Finding(
                        Kind.UNREADABLE,
                        entry.key(),
                        e instanceof AccessDeniedException ? "permission denied" : e.getMessage());
            }
        };
    }

    private void note(Finding finding) {
        totals.merge(finding.kind(), 1L, Long::sum);
        if (finding.kind() != Kind.MATCHED) {
            finding.show(out);
        }
    }

    boolean passed() {
        return totals.keySet().stream().noneMatch(Kind::fails);
    }

    Json addTotals(Json summary) {
        for (Kind kind : Kind.values()) {
            summary.put(kind.word(), totals.getOrDefault(kind, 0L));
        }
        return summary;
    }

    /** Such as "12 matched, 1 missing". */
    String totalsText() {
        return totals.entrySet().stream()
                .map(total ->
                        Units.count(total.getValue()) + " " + total.getKey().word())
                .collect(Collectors.joining(", "));
    }
}
