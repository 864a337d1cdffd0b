package io.tarn.objects.tar;

import static io.tarn.objects.tar.TarHeader.BLOCK_BYTES;
import static io.tarn.objects.tar.TarHeader.CHECKSUM_AT;
import static io.tarn.objects.tar.TarHeader.CHECKSUM_BYTES;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.util.HashMap;
import java.util.Map;

/**
 * Walks an archive's headers, and reads nothing else: ustar, GNU long names and sizes, and PAX. In its strings each
 * character stands for one byte. Libraries read a stream, or keep every entry as an object; this does neither.
 */
public final class TarScanner {
    /** An archive's bytes. */
    @FunctionalInterface
    public interface Source {
        byte[] read(long offset, int length);
    }

    /** The longest GNU name or set of PAX records. */
    public static final int MOST_READ_BYTES = 64 << 10;

    private static final int MOST_HEADERS = 1_000_000;
    private static final int PREFIX_AT = 345;
    private static final int PREFIX_BYTES = 155;

    private final Source source;
    private final long size;
    private final TarIndex.Builder index = new TarIndex.Builder();
    private final Map<String, String> nextMember = new HashMap<>();
    private long position;

    private TarScanner(Source source, long size) {
        this.source = source;
        this.size = size;
    }

    /** Throws {@code INVALID_ARGUMENT} for an archive that is damaged or past a limit. */
    public static TarIndex scan(Source source, long size) {
        TarScanner scanner = new TarScanner(source, size);
        for (int headers = 0; scanner.step(); headers++) {
            if (headers == MOST_HEADERS) {
                throw refusal("it has more than 1,000,000 headers");
            }
        }
        return scanner.index.build();
    }

    static StoreException refusal(String reason) {
        return new StoreException(Reason.INVALID_ARGUMENT, "The object cannot be read as a tar: " + reason + ".");
    }

    /** False at the end, which may lack its blocks of zeros. */
    private boolean step() {
        if (position >= size && size > 0) {
            return false;
        }
        if (size - position < BLOCK_BYTES) {
            throw badHeader("is cut short");
        }
        String block = new String(source.read(position, BLOCK_BYTES), ISO_8859_1);
        if (block.chars().allMatch(c -> c == 0)) {
            return false;
        }
        verify(block);
        long length = number(block, TarHeader.SIZE_AT, TarHeader.NUMBER_BYTES);
        char type = block.charAt(TarHeader.TYPE_AT);
        switch (type) {
            case 'L' -> nextMember.put("path", untilNul(extension(length)));
            case 'x', 'X' -> readPax(extension(length));
            case 'K', 'g' -> {} // A link's target, and comments on the whole archive.
            case 'S' -> throw sparse();
            case '1', '2', '3', '4', '5', '6' -> {
                length = 0; // Links, devices and directories have no bytes, whatever size they give.
                nextMember.clear();
            }
            default -> length = addMember(block, type, length);
        }
        checkWithin(length);
        position += BLOCK_BYTES + length + TarHeader.padding(length);
        return true;
    }

    private long addMember(String block, char type, long ownLength) {
        long length = nextMember.containsKey("size") ? parse(nextMember.get("size"), 10) : ownLength;
        String name = nextMember.getOrDefault("path", ownName(block));
        nextMember.clear();
        if ((type == '0' || type == 0 || type == '7') && !name.endsWith("/")) {
            index.add(name.getBytes(ISO_8859_1), position + BLOCK_BYTES, length);
        }
        return length;
    }

    private static String ownName(String block) {
        String name = untilNul(block.substring(0, TarHeader.NAME_BYTES));
        // GNU's own format keeps other things where ustar has the prefix.
        String prefix = block.startsWith(TarHeader.MAGIC, TarHeader.MAGIC_AT)
                ? untilNul(block.substring(PREFIX_AT, PREFIX_AT + PREFIX_BYTES))
                : "";
        return prefix.isEmpty() ? name : prefix + "/" + name;
    }

    private void verify(String block) {
        int sum = 0;
        for (int i = 0; i < BLOCK_BYTES; i++) {
            sum += i >= CHECKSUM_AT && i < CHECKSUM_AT + CHECKSUM_BYTES ? ' ' : block.charAt(i);
        }
        if (sum != number(block, CHECKSUM_AT, CHECKSUM_BYTES)) {
            throw badHeader("fails its checksum");
        }
    }

    /** Octal, or base 256 after a byte of 0x80. */
    private long number(String block, int at, int length) {
        if (block.charAt(at) != 0x80) {
            String digits = untilNul(block.substring(at, at + length)).strip();
            return digits.isEmpty() ? 0 : parse(digits, 8);
        }
        long number = 0;
        for (int i = at + 1; i < at + length; i++) {
            if (number >= 1L << 55) {
                throw badHeader("has a number that is too large");
            }
            number = number << 8 | block.charAt(i);
        }
        return number;
    }

    private long parse(String digits, int radix) {
        if (digits.isEmpty() || digits.length() > 18 || digits.chars().anyMatch(c -> c < '0' || c >= '0' + radix)) {
            throw badHeader("has a malformed number");
        }
        return Long.parseLong(digits, radix);
    }

    private String extension(long length) {
        if (length > MOST_READ_BYTES) {
            throw badHeader("is longer than 64 KiB");
        }
        checkWithin(length);
        return new String(source.read(position + BLOCK_BYTES, (int) length), ISO_8859_1);
    }

    /** Each record is {@code LENGTH KEY=VALUE\n}. */
    private void readPax(String records) {
        for (int at = 0; at < records.length() && records.charAt(at) != 0; ) {
            int blank = records.indexOf(' ', at);
            int equals = records.indexOf('=', at);
            long end = blank < 0 ? -1 : at + parse(records.substring(at, blank), 10);
            if (equals <= blank || end <= equals || end > records.length() || records.charAt((int) end - 1) != '\n') {
                throw badHeader("has a malformed PAX record");
            }
            String key = records.substring(blank + 1, equals);
            if (key.startsWith("GNU.sparse.")) {
                throw sparse();
            }
            if (key.equals("path") || key.equals("size")) {
                nextMember.put(key, records.substring(equals + 1, (int) end - 1));
            }
            at = (int) end;
        }
    }

    private void checkWithin(long length) {
        if (length > size - position - BLOCK_BYTES) {
            throw badHeader("is for more bytes than the object has left");
        }
    }

    private StoreException sparse() {
        return refusal("it holds a sparse file; make it without --sparse");
    }

    private StoreException badHeader(String fault) {
        return refusal("the header at byte " + position + " " + fault
                + (position == 0 ? "; it may be compressed, or no tar" : ""));
    }

    private static String untilNul(String text) {
        int nul = text.indexOf(0);
        return nul < 0 ? text : text.substring(0, nul);
    }
}
