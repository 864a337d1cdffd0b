package io.tarn.gateway.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.gateway.http.Exchange;
import java.nio.ByteBuffer;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Writes a reply document straight to UTF-8. A general XML writer is much slower on a listing, and refuses the control
 * characters that keys may hold; like AWS, this writes them as character references.
 */
public final class XmlWriter {
    private static final String DECLARATION = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
    private static final String NAMESPACE = " xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\"";

    private static final byte[] TIME = "0000-00-00T00:00:00.000Z".getBytes(UTF_8);
    private static final boolean[] PLAIN = new boolean[128];

    static {
        for (char c = ' '; c < PLAIN.length; c++) {
            PLAIN[c] = "&<>\"".indexOf(c) < 0;
        }
    }

    private final Deque<String> open = new ArrayDeque<>();
    private byte[] bytes = new byte[1024];
    private int length;

    public XmlWriter(String root) {
        this(root, NAMESPACE);
    }

    public XmlWriter(String root, String attributes) {
        markup(DECLARATION);
        start(root, attributes);
    }

    static XmlWriter withoutNamespace(String root) {
        return new XmlWriter(root, "");
    }

    public XmlWriter start(String name) {
        return start(name, "");
    }

    /** Opens an element with attributes, which are written as they are given, after a space of their own. */
    public XmlWriter start(String name, String attributes) {
        open.push(name);
        put('<');
        markup(name);
        markup(attributes);
        put('>');
        return this;
    }

    public XmlWriter end() {
        return tag(open.pop(), true);
    }

    /** Adds an element that holds text, or nothing if there is no text. */
    public XmlWriter add(String name, @Nullable String text) {
        return text == null ? this : tag(name, false).text(text).tag(name, true);
    }

    public XmlWriter add(String name, long number) {
        return add(name, Long.toString(number));
    }

    public XmlWriter add(String name, boolean flag) {
        return add(name, Boolean.toString(flag));
    }

    /** Adds a time in whole seconds, so that it equals the one in a {@code Last-Modified} header. */
    public XmlWriter addTime(String name, long epochSecond) {
        LocalDateTime time = LocalDateTime.ofEpochSecond(epochSecond, 0, ZoneOffset.UTC);
        tag(name, false);
        int at = length;
        put(TIME, 0, TIME.length);
        twoDigits(at, time.getYear() / 100);
        twoDigits(at + 2, time.getYear() % 100);
        twoDigits(at + 5, time.getMonthValue());
        twoDigits(at + 8, time.getDayOfMonth());
        twoDigits(at + 11, time.getHour());
        twoDigits(at + 14, time.getMinute());
        twoDigits(at + 17, time.getSecond());
        return tag(name, true);
    }

    public XmlWriter text(String text) {
        // Most text is plain ASCII, which is its own encoding.
        reserve(text.length());
        byte[] out = bytes;
        int at = length;
        int plain = 0;
        for (char c; plain < text.length() && (c = text.charAt(plain)) < PLAIN.length && PLAIN[c]; plain++) {
            out[at + plain] = (byte) c;
        }
        length = at + plain;
        return plain == text.length() ? this : escaped(text.substring(plain));
    }

    private XmlWriter escaped(String text) {
        byte[] utf8 = text.getBytes(UTF_8);
        int plainFrom = 0;
        for (int i = 0; i < utf8.length; i++) {
            byte b = utf8[i];
            if (b >= 0 && !PLAIN[b]) {
                put(utf8, plainFrom, i);
                markup(escape(b));
                plainFrom = i + 1;
            }
        }
        put(utf8, plainFrom, utf8.length);
        return this;
    }

    /** Sends the document as a whole reply. Its type has no charset, or the AWS CRT would not read an error. */
    public void send(Exchange exchange, int status) {
        exchange.reply(status, "application/xml", finish());
    }

    /** Closes whatever is still open. */
    ByteBuffer finish() {
        while (!open.isEmpty()) {
            end();
        }
        return ByteBuffer.wrap(bytes, 0, length);
    }

    private static String escape(byte b) {
        return switch (b) {
            case '&' -> "&amp;";
            case '<' -> "&lt;";
            case '>' -> "&gt;";
            case '"' -> "&quot;";
            default -> "&#" + b + ";";
        };
    }

    private void twoDigits(int at, int value) {
        bytes[at] = (byte) ('0' + value / 10);
        bytes[at + 1] = (byte) ('0' + value % 10);
    }

    private XmlWriter tag(String name, boolean closing) {
        put('<');
        if (closing) {
            put('/');
        }
        markup(name);
        put('>');
        return this;
    }

    @SuppressWarnings("deprecation") // Exact for ASCII, and the only copy from a string that does not allocate.
    private void markup(String ascii) {
        reserve(ascii.length());
        ascii.getBytes(0, ascii.length(), bytes, length);
        length += ascii.length();
    }

    private void put(char ascii) {
        reserve(1);
        bytes[length++] = (byte) ascii;
    }

    private void put(byte[] source, int from, int to) {
        reserve(to - from);
        System.arraycopy(source, from, bytes, length, to - from);
        length += to - from;
    }

    private void reserve(int count) {
        if (length + count > bytes.length) {
            grow(count);
        }
    }

    // Apart from reserve, which must stay small enough to be inlined.
    private void grow(int count) {
        bytes = Arrays.copyOf(bytes, Math.max(length + count, 2 * bytes.length));
    }
}
