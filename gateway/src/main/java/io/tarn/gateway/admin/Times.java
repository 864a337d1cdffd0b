package io.tarn.gateway.admin;

import io.tarn.gateway.protocol.S3Error;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Times as the admin API writes and reads them: ISO 8601, never in the server's own zone. */
final class Times {
    private static final Pattern DAY = Pattern.compile("(\\d{4}-\\d\\d-\\d\\d)(Z|[+-]\\d\\d:\\d\\d)?");

    private Times() {}

    /** To the second. */
    static Instant of(long epochMillis) {
        return Instant.ofEpochSecond(epochMillis / 1000);
    }

    /** A day means its start, in UTC unless it has an offset. A time of day must have one. */
    static Instant parse(String text) {
        Matcher day = DAY.matcher(text);
        try {
            return OffsetDateTime.parse(
                            day.matches()
                                    ? day.group(1) + "T00:00" + Objects.requireNonNullElse(day.group(2), "Z")
                                    : text)
                    .toInstant();
        } catch (DateTimeParseException _) {
            throw S3Error.InvalidArgument.because(
                    "'" + text + "' is not a date with only one meaning. Write YYYY-MM-DD for"
                            + " the start of that day in UTC, or add a time and its offset: 2035-12-31T18:00+01:00.");
        }
    }
}
