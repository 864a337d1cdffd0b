package io.tarn.gateway.admin;

import io.tarn.objects.ObjectStore;
import io.tarn.objects.backup.Backups;
import io.tarn.objects.proto.BackupStatus;
import java.io.OutputStream;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;

/** Backups of the metadata. */
record BackupCalls(ObjectStore store) {
    List<Route> routes() {
        return List.of(
                Route.streamed("create-backup", "tarn:CreateBackup", this::create),
                Route.streamed("list-backups", "tarn:ListBackups", this::list),
                Route.streamed("export-backup", "tarn:ExportBackup", this::export));
    }

    /** Adds the newest backup to the store's status, once its leader has looked for it. */
    static void report(Backups backups, Json status, List<String> problems) {
        BackupStatus newest = backups.status();
        if (newest.getKnown()) {
            status.put("backup", describe(newest));
            problems.addAll(Backups.problems(newest));
        }
    }

    private static Json describe(BackupStatus status) {
        return status.getNewestMillis() == 0
                ? new Json()
                : new Json()
                        .put("time", Instant.ofEpochMilli(status.getNewestMillis()))
                        .put("bytes", status.getBytes())
                        .put("copies", status.getCopies());
    }

    private Json create(Json request, JsonLines lines) {
        return describe(store.backups().take());
    }

    private Json list(Json request, JsonLines lines) {
        List<Backups.Stored> backups = store.backups().list();
        backups.forEach(backup -> lines.send(Json.line("backup")
                .put("time", backup.time())
                .put("bytes", backup.bytes())
                .put("nodes", backup.nodes().stream().map(String::valueOf).toList())));
        return new Json().put("backups", backups.size());
    }

    private Json export(Json request, JsonLines lines) {
        Pieces pieces = new Pieces(lines);
        return new Json().put("time", store.backups().export(pieces)).put("bytes", pieces.bytes);
    }

    private static final class Pieces extends OutputStream {
        private final JsonLines lines;
        private long bytes;

        Pieces(JsonLines lines) {
            this.lines = lines;
        }

        @Override
        public void write(int b) {
            write(new byte[] {(byte) b}, 0, 1);
        }

        @Override
        public void write(byte[] from, int offset, int length) {
            byte[] piece = Arrays.copyOfRange(from, offset, offset + length);
            lines.send(Json.line("piece").put("base64", Base64.getEncoder().encodeToString(piece)));
            bytes += length;
        }
    }
}
