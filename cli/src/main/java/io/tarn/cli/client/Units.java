package io.tarn.cli.client;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Quantities as people read and write them. */
public final class Units {
    private static final String PREFIXES = "KMGTPE";
    private static final Pattern INTERVAL = Pattern.compile("(\\d{1,9}) ?([smhd])");
    private static final Pattern SIZE = Pattern.compile("(\\d{1,18}(?:\\.\\d{1,9})?) ?(?:([KMGTP])(IB|I|B)?|B)?");
    private static final String TIME_UNITS = "smhd";
    private static final long[] UNIT_SECONDS = {1, 60, 3600, 86_400};

    private Units() {}

    public static String bytes(long count) {
        if (Math.abs(count) < 1024) {
            return count + " B";
        }
        double value = count / 1024.0;
        int prefix = 0;
        // From here it would round up to 1024.0.
        for (; Math.abs(value) >= 1023.95; prefix++) {
            value /= 1024;
        }
        return String.format(Locale.ROOT, "%.1f %ciB", value, PREFIXES.charAt(prefix));
    }

    /** GiB and a bare G count in 1024s, GB in 1000s. */
    public static long parseBytes(String text) {
        Matcher parts = SIZE.matcher(text.toUpperCase(Locale.ROOT));
        if (!parts.matches()) {
            throw new IllegalArgumentException("write a number and a unit, such as 512MiB, 100GiB or 1.5TB");
        }
        int power = parts.group(2) == null ? 0 : PREFIXES.indexOf(parts.group(2)) + 1;
        double bytes = Double.parseDouble(parts.group(1)) * Math.pow("B".equals(parts.group(3)) ? 1000 : 1024, power);
        if (bytes > 1L << 50) {
            throw new IllegalArgumentException("a size is at most 1 PiB");
        }
        return Math.round(bytes);
    }

    public static String count(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }

    /** For a noun whose plural ends in s. */
    public static String count(long count, String noun) {
        return count(count) + " " + noun + (count == 1 ? "" : "s");
    }

    /** Such as {@code 30m}, in the largest unit that is exact. */
    public static String interval(long seconds) {
        int unit = UNIT_SECONDS.length - 1;
        while (seconds % UNIT_SECONDS[unit] != 0) {
            unit--;
        }
        return Long.toString(seconds / UNIT_SECONDS[unit]) + TIME_UNITS.charAt(unit);
    }

    /** Such as {@code 3h 20m}: its two largest units. */
    public static String elapsed(Duration time) {
        long seconds = Math.max(0, time.toSeconds());
        int unit = UNIT_SECONDS.length - 1;
        while (unit > 0 && seconds < UNIT_SECONDS[unit]) {
            unit--;
        }
        String first = Long.toString(seconds / UNIT_SECONDS[unit]) + TIME_UNITS.charAt(unit);
        long rest = unit == 0 ? 0 : seconds % UNIT_SECONDS[unit] / UNIT_SECONDS[unit - 1];
        return rest == 0 ? first : first + " " + rest + TIME_UNITS.charAt(unit - 1);
    }

    public static Duration parseInterval(String text) {
        Matcher parts = INTERVAL.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException(
                    "'" + text + "' is not an interval: write a whole number and s, m, h or d, such as 30m");
        }
        return Duration.ofSeconds(Long.parseLong(parts.group(1)) * UNIT_SECONDS[TIME_UNITS.indexOf(parts.group(2))]);
    }
}
