package io.tarn.gateway.http;

import io.netty.handler.codec.DateFormatter;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Date;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Dates as HTTP headers carry them, in whole seconds. */
public final class HttpDates {
    /** Not the JDK's RFC 1123 format, whose one-digit days some clients cannot parse. */
    private static final DateTimeFormatter FORMAT = DateTimeFormatter.ofPattern(
                    "EEE, dd MMM uuuu HH:mm:ss 'GMT'", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    private record Formatted(long epochSecond, String text) {}

    private static volatile Formatted latest = new Formatted(0, format(0));

    private HttpDates() {}

    public static String format(long epochSecond) {
        return FORMAT.format(Instant.ofEpochSecond(epochSecond));
    }

    /** Reads any of HTTP's three date formats, and gives null for anything else. */
    @SuppressWarnings("JavaUtilDate")
    public static @Nullable Instant parse(@Nullable String text) {
        Date date = text == null || text.length() > 64 ? null : DateFormatter.parseHttpDate(text);
        return date == null ? null : date.toInstant();
    }

    static String now() {
        long second = System.currentTimeMillis() / 1000;
        Formatted now = latest;
        if (now.epochSecond() != second) {
            now = new Formatted(second, format(second));
            latest = now;
        }
        return now.text();
    }
}
