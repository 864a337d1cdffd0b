package io.tarn.cli.versions;

import io.tarn.cli.client.Output;
import io.tarn.gateway.admin.Json;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** How one key compares with the manifest. */
record Finding(Kind kind, String key, @Nullable String detail) {
    enum Kind {
        MATCHED,
        MISSING,
        CHANGED,
        EXTRA,
        UNREADABLE,
        /** An empty object that stands for a folder, which has no bytes to check. */
        SKIPPED;

        String word() {
            return name().toLowerCase(Locale.ROOT);
        }

        boolean fails() {
            return this != MATCHED && this != SKIPPED;
        }
    }

    void show(Output out) {
        out.show(
                Json.line(kind.word()).put("key", key).put("detail", detail),
                "%-10s %s%s".formatted(kind.word(), key, detail == null ? "" : " (" + detail + ")"));
    }
}
