package io.tarn.gateway.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.gateway.protocol.Digests;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.UriCodec;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads a {@link Manifest} in constant memory. Entries are unproven until {@link #finish} has returned, and even then
 * the signer is only who the file says it is. Line endings, blank lines and blanks around a line do not count.
 */
public final class ManifestReader {
    /** A key of 1,024 bytes, all escaped, takes three times that. */
    private static final int MAX_LINE_CHARS = 4096;

    private static final String NUMBER = "0|[1-9]\\d{0,17}";
    private static final String SHA_256 = "[0-9a-f]{64}";
    private static final Pattern ENTRY = Pattern.compile("(" + SHA_256 + ") (" + NUMBER + ") ([\\w.~/%-]+)");

    private final Reader text;
    private final String name;
    private final char[] buffer = new char[8192];
    private final MessageDigest root = Digests.sha256();
    private final Manifest.Header header;
    private int position;
    private int limit;
    private long lineFeeds;
    private long lineNumber;

    /** The line that comes next: empty at the end of the file. */
    private String line = "";

    private String lastKey = "";
    private long objects;
    private long bytes;

    /** Reads the header. The name is what errors call the file. */
    public ManifestReader(InputStream in, String name) throws IOException {
        this.text = new InputStreamReader(in, UTF_8.newDecoder());
        this.name = name;
        line = readLine().replaceFirst("^\uFEFF\\s*", "");
        if (line.isEmpty()) {
            line = readLine();
        }
        if (!line.startsWith("tarn-manifest ")) {
            throw new IOException(name + " is not a manifest: it does not start with 'tarn-manifest'");
        }
        String version = field("tarn-manifest", "\\w{1,20}");
        if (!version.equals(Manifest.VERSION)) {
            throw new IOException(
                    "%s has format %s, but this release reads format %s".formatted(name, version, Manifest.VERSION));
        }
        header = new Manifest.Header(
                field("snapshot", "[a-z0-9.-]+"),
                field("snapshot-id", NUMBER),
                field("created", "[\\d:TZ-]+"),
                field("store", "[0-9a-f-]+"));
    }

    /** The next entry, or null after the last. */
    public Manifest.@Nullable Entry next() throws IOException {
        if (line.startsWith("objects ")) {
            return null;
        }
        Matcher parts = ENTRY.matcher(line);
        if (!parts.matches()) {
            throw unexpected("SHA256 SIZE KEY");
        }
        Manifest.Entry entry =
                new Manifest.Entry(decode(parts.group(3)), Long.parseLong(parts.group(2)), parts.group(1));
        if (Manifest.KEY_ORDER.compare(lastKey, entry.key()) >= 0) {
            throw damaged("the keys are out of order at line " + lineNumber);
        }
        lastKey = entry.key();
        objects++;
        bytes += entry.size();
        advance();
        return entry;
    }

    /** Reads the rest, and checks the totals, the root and the signature. */
    public Manifest finish() throws IOException {
        while (next() != null) {}
        long statedObjects = Long.parseLong(field("objects", NUMBER));
        long statedBytes = Long.parseLong(field("bytes", NUMBER));
        String digest = Digests.hex(root.digest());
        if (!field("root", SHA_256).equals(digest) || statedObjects != objects || statedBytes != bytes) {
            throw damaged("its lines do not match its root digest and totals");
        }
        SignerKey signer = new SignerKey(field("public-key", SignerKey.FORM.pattern()));
        // The last digit has spare bits, which a decoder ignores.
        byte[] signature = Base64.getDecoder().decode(field("signature", "[A-Za-z0-9+/]{85}[AQgw]=="));
        if (!signer.signed(Manifest.bytesOf("root " + digest), signature)) {
            throw damaged("its signature is not valid");
        }
        if (!line.isEmpty()) {
            throw damaged("line " + lineNumber + " comes after the signature");
        }
        return new Manifest(header, objects, bytes, digest, signer);
    }

    private String decode(String encoded) throws IOException {
        try {
            return UriCodec.decode(encoded);
        } catch (S3Exception _) {
            throw unexpected("a key of percent-encoded UTF-8");
        }
    }

    private String field(String label, String valuePattern) throws IOException {
        if (!line.matches(label + " (" + valuePattern + ")")) {
            throw unexpected("a valid '" + label + "' line");
        }
        String value = line.substring(label.length() + 1);
        advance();
        return value;
    }

    private void advance() throws IOException {
        root.update(Manifest.bytesOf(line));
        line = readLine();
    }

    /** Not {@link java.io.BufferedReader}'s, which would take a file with no line ends into memory. */
    private String readLine() throws IOException {
        StringBuilder found = new StringBuilder();
        while (position < limit || fill()) {
            char c = buffer[position++];
            lineFeeds += c == '\n' ? 1 : 0;
            if (!found.isEmpty() && (c == '\n' || c == '\r')) {
                break;
            }
            if (!found.isEmpty() || !Character.isWhitespace(c)) {
                lineNumber = lineFeeds + 1;
                found.append(c);
            }
            if (found.length() > MAX_LINE_CHARS) {
                throw damaged("line " + lineNumber + " is too long");
            }
        }
        return found.toString().stripTrailing();
    }

    private boolean fill() throws IOException {
        try {
            position = 0;
            limit = text.read(buffer);
            return limit > 0;
        } catch (CharacterCodingException e) {
            throw new IOException(name + " is not UTF-8 text: save it as UTF-8", e);
        }
    }

    private IOException unexpected(String wanted) {
        return damaged(line.isEmpty() ? "it ends before its signature" : "line " + lineNumber + " should be " + wanted);
    }

    private IOException damaged(String why) {
        return new IOException(name + " is damaged or was altered: " + why);
    }
}
