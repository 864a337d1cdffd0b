package io.tarn.gateway.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.HexFormat;

/** Percent-encoding as S3 does it. The JDK's and Vert.x's codecs each change some keys. */
public final class UriCodec {
    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    private UriCodec() {}

    /** Decodes once, reading {@code +} as a space. A bad escape or bad UTF-8 is refused, never replaced. */
    public static String decode(String raw) {
        if (isPlain(raw, true)) {
            return raw;
        }
        byte[] bytes = raw.getBytes(ISO_8859_1);
        int length = 0;
        for (int i = 0; i < bytes.length; i++) {
            if (bytes[i] != '%') {
                bytes[length++] = bytes[i] == '+' ? (byte) ' ' : bytes[i];
            } else if (i + 2 < bytes.length
                    && HexFormat.isHexDigit(bytes[i + 1])
                    && HexFormat.isHexDigit(bytes[i + 2])) {
                bytes[length++] = (byte) HexFormat.fromHexDigits(raw, i + 1, i + 3);
                i += 2;
            } else {
                throw S3Error.InvalidURI.because("A % in the URI is not followed by two hexadecimal digits.");
            }
        }
        return Text.utf8(ByteBuffer.wrap(bytes, 0, length))
                .orElseThrow(() -> S3Error.InvalidURI.because("The URI is not valid UTF-8 once decoded."));
    }

    /** Escapes all but letters, digits, {@code -._~} and slashes. */
    public static String encodePath(String text) {
        return encode(text, true);
    }

    /** Escapes all but letters, digits and {@code -._~}. */
    public static String encodeComponent(String text) {
        return encode(text, false);
    }

    private static String encode(String text, boolean keepSlashes) {
        if (isPlain(text, keepSlashes)) {
            return text;
        }
        StringBuilder encoded = new StringBuilder(text.length() + 16);
        for (byte b : text.getBytes(UTF_8)) {
            if (isPlain(b, keepSlashes)) {
                encoded.append((char) b);
            } else {
                encoded.append('%').append(HEX.toHighHexDigit(b)).append(HEX.toLowHexDigit(b));
            }
        }
        return encoded.toString();
    }

    private static boolean isPlain(String text, boolean keepSlashes) {
        for (int i = 0; i < text.length(); i++) {
            if (!isPlain(text.charAt(i), keepSlashes)) {
                return false;
            }
        }
        return true;
    }

    private static boolean isPlain(int c, boolean keepSlashes) {
        return (c >= 'a' && c <= 'z')
                || (c >= '0' && c <= '9')
                || (c >= 'A' && c <= 'Z')
                || c == '-'
                || c == '.'
                || c == '_'
                || c == '~'
                || (c == '/' && keepSlashes);
    }
}
