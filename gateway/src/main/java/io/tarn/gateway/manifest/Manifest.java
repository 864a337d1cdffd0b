package io.tarn.gateway.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Comparator;

/**
 * What a manifest says besides its entries. The format is ASCII lines, and docs/formats.md defines it:
 *
 * <pre>
 * tarn-manifest 1
 * snapshot NAME, snapshot-id ID, created TIME, store ID     a line each
 * SHA256 SIZE KEY                                           for each object, in key order; the key is percent-encoded
 * objects COUNT, bytes COUNT                                a line each
 * root SHA256                                               of all lines above
 * public-key BASE64
 * signature BASE64                                          Ed25519, of the root's line
 * </pre>
 */
public record Manifest(Header header, long objects, long bytes, String root, SignerKey signer) {
    static final String VERSION = "1";

    /** The order of the keys' UTF-8 bytes, which is not that of {@link String#compareTo}. */
    public static final Comparator<String> KEY_ORDER =
            Comparator.comparing(key -> key.getBytes(UTF_8), Arrays::compareUnsigned);

    public record Header(String snapshot, String snapshotId, String created, String store) {}

    /** The digest is in lower-case hex. */
    public record Entry(String key, long size, String sha256) {}

    /** The bytes that stand for a line in the root and under the signature, however the file ends its lines. */
    static byte[] bytesOf(String line) {
        return (line + "\n").getBytes(UTF_8);
    }
}
