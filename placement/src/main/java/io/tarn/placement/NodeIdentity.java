package io.tarn.placement;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;

/**
 * What a node's folder says about itself, as one line of text. The last word is the CRC32C of all before it.
 *
 * <pre>tarn-node version 1 store 00000000-0000-0001-0000-000000000002 node 3 crc 0123abcd</pre>
 *
 * @param number counted from 1
 */
record NodeIdentity(UUID store, int number) {
    /** Of this file, the names of shard files, and the pages in them. */
    private static final String VERSION = "1";

    private static final Pattern ANY_VERSION = Pattern.compile("tarn-node version (\\d{1,9}) ");
    private static final Pattern LINE =
            Pattern.compile("store (\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}) node (\\d{1,9}) ");

    String text() {
        String line = "tarn-node version " + VERSION + " store " + store + " node " + number + " ";
        CRC32C crc = new CRC32C();
        crc.update(line.getBytes(StandardCharsets.US_ASCII));
        return line + "crc " + HexFormat.of().toHexDigits((int) crc.getValue()) + "\n";
    }

    /** True if the text is this identity, false if it is garbled. Throws if it is some other node's. */
    boolean matches(String text, Path folder) {
        Matcher version = ANY_VERSION.matcher(text);
        if (!version.lookingAt()) return false;
        if (!version.group(1).equals(VERSION)) {
            throw new IllegalStateException("%s has node format version %s, but this release reads version %s"
                    .formatted(folder, version.group(1), VERSION));
        }
        Matcher line = LINE.matcher(text).region(version.end(), text.length());
        if (!line.lookingAt()) return false;
        NodeIdentity found = new NodeIdentity(UUID.fromString(line.group(1)), Integer.parseInt(line.group(2)));
        if (!found.text().strip().equals(text.strip())) return false;
        if (!found.store.equals(store)) {
            throw new IllegalStateException(
                    "%s belongs to store %s, but this is store %s".formatted(folder, found.store, store));
        }
        if (found.number != number) {
            throw new IllegalStateException(
                    "%s holds node %d, but is in the place of node %d".formatted(folder, found.number, number));
        }
        return true;
    }
}
