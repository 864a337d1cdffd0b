package io.tarn.ec;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How a stripe is coded: any {@code data} of its {@code data + parity} shards give back the rest. One data shard is
 * replication, as every parity shard then equals it.
 */
public record Scheme(int data, int parity) {
    public static final int MAX_DATA = 16;
    public static final int MAX_PARITY = 4;

    private static final Pattern NAME = Pattern.compile("rs-(\\d{1,9})-(\\d{1,9})", Pattern.CASE_INSENSITIVE);

    public Scheme {
        if (data < 1 || data > MAX_DATA) {
            throw new IllegalArgumentException("a scheme has 1 to " + MAX_DATA + " data shards, not " + data);
        }
        if (parity < 0 || parity > MAX_PARITY) {
            throw new IllegalArgumentException("a scheme has 0 to " + MAX_PARITY + " parity shards, not " + parity);
        }
    }

    /** Reads a name such as {@code rs-4-2}. */
    public static Scheme parse(String name) {
        Matcher parts = NAME.matcher(name.strip());
        if (!parts.matches()) {
            throw new IllegalArgumentException("a scheme is written rs-DATA-PARITY, such as rs-4-2");
        }
        return new Scheme(Integer.parseInt(parts.group(1)), Integer.parseInt(parts.group(2)));
    }

    public int shards() {
        return data + parity;
    }

    @Override
    public String toString() {
        return "rs-" + data + "-" + parity;
    }
}
