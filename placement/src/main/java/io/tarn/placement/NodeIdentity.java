package io.tarn.placement;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * What a node's folder says about itself, as one line of text. The last word is the CRC32C of all before it.
 *
 * <pre>tarn-node version 1 store 00000000-0000-0001-0000-000000000002 node 3 crc 0123abcd</pre>
 *
 * <p>Every version must keep the first three words and the last two, in one line of at most 256 bytes. That is how an
 * older release tells a newer folder, which it refuses, from a damaged one, which it takes over.
 *
 * @param number counted from 1
 */
record NodeIdentity(UUID store, int number) {
    /** Of this file, the names of shard files, and the pages in them. */
    private static final String VERSION = "1";

    private static final Pattern ANY_VERSION =
            Pattern.compile("(?<checked>tarn-node version (?<version>\\d{1,9}) (?<rest>.*))crc (?<crc>\\w{8})");
    private static final Pattern REST =
            Pattern.compile("store (\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}) node (\\d{1,9}) ");

    String text() {
        String line = "tarn-node version " + VERSION + " store " + store + " node " + number + " ";
        return line + "crc " + crcOf(line) + "\n";
    }

    static String crcOf(String text) {
        CRC32C crc = new CRC32C();
        crc.update(text.getBytes(StandardCharsets.US_ASCII));
        return HexFormat.of().toHexDigits((int) crc.getValue());
    }

    /** Null if the text is garbled. Throws if it is of another version or store. */
    static @Nullable NodeIdentity parse(String text, Path folder, UUID store) {
        NodeIdentity found = parse(text, folder);
        if (found != null && !found.store.equals(store)) {
            throw new IllegalStateException(
                    "%s belongs to store %s, but this is store %s. If its metadata is lost, see 'tarn cluster recover --help'"
                            .formatted(folder, found.store, store));
        }
        return found;
    }

    /** Null if the text is garbled. Throws if it is of another version. */
    static @Nullable NodeIdentity parse(String text, Path folder) {
        Matcher line = ANY_VERSION.matcher(text.strip());
        if (!line.matches() || !line.group("crc").equals(crcOf(line.group("checked")))) return null;
        if (!line.group("version").equals(VERSION)) {
            throw new IllegalStateException("%s has node format version %s, but this release reads version %s"
                    .formatted(folder, line.group("version"), VERSION));
        }
        Matcher rest = REST.matcher(line.group("rest"));
        if (!rest.matches()) return null;
        return new NodeIdentity(UUID.fromString(rest.group(1)), Integer.parseInt(rest.group(2)));
    }

    /** True if the text is this identity, false if it is garbled. Throws if it is some other node's. */
    boolean matches(String text, Path folder) {
        NodeIdentity found = parse(text, folder, store);
        if (found != null && found.number != number) {
            throw new IllegalStateException(
                    "%s holds node %d, but is in the place of node %d".formatted(folder, found.number, number));
        }
        return found != null;
    }
}
