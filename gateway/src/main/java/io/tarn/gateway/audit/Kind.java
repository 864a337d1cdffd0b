package io.tarn.gateway.audit;

import java.util.Locale;

/** Each kind of line has files of its own, so that no kind can push out another. */
enum Kind {
    CHANGE(""),
    DENIAL(".denials"),
    ACCESS(".access");

    final String fileSuffix;

    Kind(String fileSuffix) {
        this.fileSuffix = fileSuffix;
    }

    String word() {
        return name().toLowerCase(Locale.ROOT);
    }
}
