package io.tarn.cluster;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** Builds database keys that sort as their parts do. A key starts with its table's byte; table 0 is taken. */
public final class Key {
    private byte[] bytes = new byte[64];
    private int length;

    private Key() {}

    public static Key in(int table) {
        return new Key().add(table);
    }

    /** Eight bytes, in unsigned order. */
    public Key number(long value) {
        for (int shift = 56; shift >= 0; shift -= 8) {
            add((int) (value >>> shift));
        }
        return this;
    }

    /** Bytes as they are: only for a key's last part. */
    public Key tail(byte[] part) {
        reserve(part.length);
        System.arraycopy(part, 0, bytes, length, part.length);
        length += part.length;
        return this;
    }

    /** Bytes that other parts may follow: 00 is written as 00 FF, and 00 00 ends them. */
    public Key text(byte[] part) {
        return textPrefix(part).add(0).add(0);
    }

    /** What every {@link #text} that starts with these bytes starts with. */
    public Key textPrefix(byte[] part) {
        for (byte b : part) {
            add(b);
            if (b == 0) {
                add(0xFF);
            }
        }
        return this;
    }

    public byte[] bytes() {
        return Arrays.copyOf(bytes, length);
    }

    public static long numberAt(byte[] key, int offset) {
        return ByteBuffer.wrap(key).getLong(offset);
    }

    public static byte[] tailAt(byte[] key, int offset) {
        return Arrays.copyOfRange(key, offset, key.length);
    }

    public static byte[] textAt(byte[] key, int offset) {
        Key text = new Key();
        for (int at = offset; key[at] != 0 || key[at + 1] != 0; at += key[at] == 0 ? 2 : 1) {
            text.add(key[at]);
        }
        return text.bytes();
    }

    /** The least key above this one. */
    public static byte[] after(byte[] key) {
        return Arrays.copyOf(key, key.length + 1);
    }

    /** The least key above all that start with the prefix, which must not be all FF. */
    public static byte[] afterPrefix(byte[] prefix) {
        int last = prefix.length - 1;
        while (prefix[last] == (byte) 0xFF) {
            last--;
        }
        byte[] end = Arrays.copyOf(prefix, last + 1);
        end[last]++;
        return end;
    }

    private Key add(int b) {
        reserve(1);
        bytes[length++] = (byte) b;
        return this;
    }

    private void reserve(int more) {
        if (length + more > bytes.length) {
            bytes = Arrays.copyOf(bytes, 2 * (length + more));
        }
    }
}
