package io.tarn.gateway.browser;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.Text;
import io.tarn.objects.ByteSource;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A browser's upload: some fields, which are read at once, and then one file, which is streamed. */
public final class Form {
    /** AWS's limit on what comes before the file. As much again may follow it. */
    static final int MAX_FIELD_BYTES = 20 << 10;

    private static final String FILE = "file";
    private static final String FILENAME_VARIABLE = "${filename}";
    private static final Pattern BOUNDARY = Pattern.compile("[ -~]{1,70}");
    // Browsers write a quotation mark in a name as %22, and leave backslashes alone.
    private static final Pattern PARAMETER =
            Pattern.compile(";\\s*+([^=;\\s]++)\\s*+=\\s*+(?:\"([^\"]*+)\"|([^;]*+))\\s*+");

    private final FormParts parts;
    private final Map<String, String> fields = new LinkedHashMap<>();
    private long limit = MAX_FIELD_BYTES;

    /** Reads up to the file's first byte. */
    public Form(@Nullable String contentType, ByteSource wire) {
        parts = new FormParts(wire, boundary(contentType == null ? "" : contentType));
        skipPart();
        while (parts.next()) {
            Map<String, String> disposition = readHead();
            String name = nameOf(disposition);
            if (name.equals(FILE)) {
                expand(disposition.getOrDefault("filename", ""));
                return;
            }
            fields.merge(name, readValue(), (first, second) -> first + "," + second);
        }
        throw notOneFile();
    }

    /** By lower-case name, with repeats joined by commas and <code>${filename}</code> replaced. */
    public Map<String, String> fields() {
        return Collections.unmodifiableMap(fields);
    }

    ByteSource file() {
        return parts;
    }

    /** Once the file is read, makes sure that the body ends properly. As on AWS, later fields mean nothing. */
    void finish() {
        limit = parts.position() + MAX_FIELD_BYTES;
        while (parts.next()) {
            if (nameOf(readHead()).equals(FILE)) {
                throw notOneFile();
            }
            skipPart();
        }
    }

    /** No more than this is left for the file, of a body of this length. */
    public long bytesLeftOf(long bodyBytes) {
        return bodyBytes - parts.position();
    }

    private static String boundary(String contentType) {
        if (!contentType.toLowerCase(Locale.ROOT).startsWith("multipart/form-data")) {
            throw S3Error.RequestIsNotMultiPartContent.because(
                    "Bucket POST must be of the enclosure-type multipart/form-data.");
        }
        String boundary = parameters(contentType).getOrDefault("boundary", "");
        if (!BOUNDARY.matcher(boundary).matches()) {
            throw FormParts.malformed("its Content-Type needs a boundary of 1 to 70 characters");
        }
        return boundary;
    }

    private static Map<String, String> parameters(String header) {
        Map<String, String> parameters = new HashMap<>();
        Matcher next = PARAMETER.matcher(header.substring(Math.max(0, header.indexOf(';'))));
        for (int at = 0; next.region(at, next.regionEnd()).lookingAt(); at = next.end()) {
            String value = next.group(2) != null ? next.group(2) : next.group(3).strip();
            parameters.putIfAbsent(next.group(1).toLowerCase(Locale.ROOT), value);
        }
        return parameters;
    }

    /** Returns the parameters of the part's Content-Disposition. */
    private Map<String, String> readHead() {
        if (!readLine().isBlank()) {
            throw FormParts.malformed("a boundary is followed by other text");
        }
        Map<String, String> disposition = Map.of();
        for (String line = readLine(); !line.isEmpty(); line = readLine()) {
            if (line.toLowerCase(Locale.ROOT).startsWith("content-disposition:")) {
                disposition = parameters(line);
            }
        }
        return disposition;
    }

    private static String nameOf(Map<String, String> disposition) {
        String name = disposition.get("name");
        if (name == null) {
            throw FormParts.malformed("a part has no name");
        }
        return name.toLowerCase(Locale.ROOT);
    }

    private String readLine() {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        for (int next = readByte(); next != '\n'; next = readByte()) {
            if (next < 0) {
                throw FormParts.malformed("a part ends within its headers");
            }
            if (next != '\r') {
                line.write(next);
            }
        }
        return text(line);
    }

    private String readValue() {
        ByteArrayOutputStream value = new ByteArrayOutputStream();
        for (int next = readByte(); next >= 0; next = readByte()) {
            value.write(next);
        }
        return text(value);
    }

    private void skipPart() {
        for (int next = 0; next >= 0; ) {
            next = readByte();
        }
    }

    private int readByte() {
        if (parts.position() > limit) {
            throw tooLong();
        }
        return parts.read();
    }

    private static String text(ByteArrayOutputStream bytes) {
        return Text.utf8(ByteBuffer.wrap(bytes.toByteArray()))
                .orElseThrow(() -> FormParts.malformed("a field or a file's name is not UTF-8"));
    }

    /** Old browsers send a whole path, of which only the last part counts. */
    private void expand(String path) {
        String filename = path.substring(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
        long added = 0;
        for (Map.Entry<String, String> field : fields.entrySet()) {
            String value = field.getValue();
            int uses = (value.length() - value.replace(FILENAME_VARIABLE, "").length()) / FILENAME_VARIABLE.length();
            added += (long) uses * filename.length();
            if (added > MAX_FIELD_BYTES) {
                throw tooLong();
            }
            field.setValue(value.replace(FILENAME_VARIABLE, filename));
        }
    }

    private static S3Exception tooLong() {
        return S3Error.MaxPostPreDataLengthExceededError.because(
                "A form's fields may have at most 20 KiB. The file must be in the field named 'file'.");
    }

    private static S3Exception notOneFile() {
        return S3Error.IncorrectNumberOfFilesInPostRequest.because("POST requires exactly one field named 'file'.");
    }
}
