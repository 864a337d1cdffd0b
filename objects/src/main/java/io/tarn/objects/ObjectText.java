package io.tarn.objects;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;
import java.util.List;

/** S3's rules for an object's key and headers, which hold for clients and for remotes alike. */
public final class ObjectText {
    public static final String USER_PREFIX = "x-amz-meta-";

    /** With user metadata, the headers that are stored with an object. */
    public static final List<String> CONTENT_HEADERS = List.of(
            "cache-control", "content-disposition", "content-encoding", "content-language", "content-type", "expires");

    private ObjectText() {}

    /** Whether the key, taken for a path, leads above its bucket. */
    public static boolean climbsOut(String key) {
        if (!key.contains("..")) {
            return false;
        }
        int depth = 0;
        for (String segment : key.split("/", -1)) {
            depth += switch (segment) {
                case ".." -> -1;
                case ".", "" -> 0;
                default -> 1;
            };
            if (depth < 0) {
                return true;
            }
        }
        return false;
    }

    /** Like AWS, sends a value that a header cannot carry as an RFC 2047 word. */
    public static String asAscii(String value) {
        return isPrintableAscii(value) && !value.startsWith(" ")
                ? value
                : "=?UTF-8?B?" + Base64.getEncoder().encodeToString(value.getBytes(UTF_8)) + "?=";
    }

    public static boolean isPrintableAscii(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) < ' ' || text.charAt(i) > '~') {
                return false;
            }
        }
        return true;
    }
}
