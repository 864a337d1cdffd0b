package io.tarn.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.util.regex.Pattern;

/** What buckets and snapshots may be called. A snapshot reads as a bucket named {@code BUCKET--snap-NAME}. */
public final class Names {
    public static final String SNAPSHOT_MARK = "--snap-";

    private static final Pattern LABEL = Pattern.compile("(?!.*\\.\\.)[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?");
    private static final Pattern IP_ADDRESS = Pattern.compile("\\d+(\\.\\d+){3}");
    private static final String LABEL_RULE =
            " to 63 lower-case letters, digits, hyphens and single dots, with a letter or digit at each end";
    private static final int MAX_TEXT_BYTES = 2048;

    private Names() {}

    public static boolean isSnapshot(String name) {
        return name.contains(SNAPSHOT_MARK);
    }

    /** The bucket that a snapshot's name starts with. A bucket's name is returned as it is. */
    public static String bucketOf(String name) {
        return isSnapshot(name) ? name.substring(0, name.indexOf(SNAPSHOT_MARK)) : name;
    }

    static void checkBucket(String name) {
        // With the hyphen, so that its snapshots' names split in one way only.
        if (name.length() < 3 || !isLabel(name) || IP_ADDRESS.matcher(name).matches() || isSnapshot(name + "-")) {
            throw new StoreException(
                    Reason.INVALID_BUCKET_NAME,
                    "A bucket's name is 3" + LABEL_RULE + ". It is not an IP address, and " + SNAPSHOT_MARK
                            + " is kept for snapshots.");
        }
    }

    static void checkSnapshot(String name) {
        String own = isSnapshot(name) ? name.substring(bucketOf(name).length() + SNAPSHOT_MARK.length()) : "";
        if (!isLabel(own) || isSnapshot(own)) {
            throw new StoreException(
                    Reason.INVALID_BUCKET_NAME,
                    "A snapshot is called BUCKET" + SNAPSHOT_MARK + "NAME, where NAME is 1" + LABEL_RULE
                            + ". To snapshot a snapshot, clone it first.");
        }
    }

    /** For messages and reasons. */
    static void checkText(String what, String text) {
        if (text.getBytes(UTF_8).length > MAX_TEXT_BYTES) {
            throw new StoreException(Reason.INVALID_ARGUMENT, "The " + what + " is longer than 2 KiB.");
        }
    }

    private static boolean isLabel(String name) {
        return name.length() <= 63 && LABEL.matcher(name).matches();
    }
}
