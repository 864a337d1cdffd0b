package io.tarn.objects;

import static io.tarn.objects.Refusals.invalid;

import org.jspecify.annotations.Nullable;

/**
 * One sample that a batch asks for: a range of an object, or of a file in it.
 *
 * @param length may be {@link #TO_THE_END}
 */
public record BatchEntry(String key, @Nullable String member, long offset, long length) {
    public static final long TO_THE_END = -1;

    /** Names under it are the batch's own, never a sample's. */
    private static final String OWN_FOLDER = ".tarn";

    public BatchEntry(String key) {
        this(key, null, 0, TO_THE_END);
    }

    ByteRange within(ByteRange whole) {
        if (offset > whole.length() || length > whole.length() - offset) {
            throw invalid("The range asked of '" + path() + "' is not within its " + whole.length() + " bytes.");
        }
        return new ByteRange(whole.offset() + offset, length == TO_THE_END ? whole.length() - offset : length);
    }

    String path() {
        return member == null ? key : key + "/" + (member.startsWith("./") ? member.substring(2) : member);
    }

    /** A name that no tar would extract outside its folder, or take for a directory. */
    String nameInTar(int position) {
        String path = path();
        return isSafe(path) ? path : OWN_FOLDER + "/renamed/" + position;
    }

    static String nameIfMissing(int position) {
        return OWN_FOLDER + "/missing/" + position + "/";
    }

    private static boolean isSafe(String path) {
        for (int at = 0, start = 0; at <= path.length(); at++) {
            char c = at == path.length() ? '/' : path.charAt(at);
            if (c == '\\' || Character.isISOControl(c)) {
                return false;
            }
            if (c == '/') {
                int length = at - start;
                // Also matches "." and the empty part.
                if (path.regionMatches(start, "..", 0, length)
                        || (length == OWN_FOLDER.length() && path.startsWith(OWN_FOLDER, start))) {
                    return false;
                }
                start = at + 1;
            }
        }
        return true;
    }
}
