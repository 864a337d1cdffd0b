package io.tarn.objects.tar;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/**
 * What precedes a member's bytes: a ustar block, after a PAX one if the name or size needs it. A batch writes one for
 * each sample, so only the fields that vary are written, over a block that has the rest.
 *
 * @param name a directory's ends in a slash
 */
public record TarHeader(String name, long size, long modifiedSeconds) {
    public static final int BLOCK_BYTES = 512;

    static final int NAME_BYTES = 100;
    static final int SIZE_AT = 124;
    static final int NUMBER_BYTES = 12;
    static final int CHECKSUM_AT = 148;
    static final int CHECKSUM_BYTES = 8;
    static final int TYPE_AT = 156;
    static final int MAGIC_AT = 257;
    static final String MAGIC = "ustar\0";

    private static final int MODE_AT = 100;
    private static final int TIME_AT = 136;
    private static final long LARGEST_NUMBER = (1L << 33) - 1;
    private static final byte[] ZEROS = new byte[BLOCK_BYTES];
    private static final byte[] NO_RECORDS = {};
    private static final Template FILE = new Template('0', "0000644");
    private static final Template DIRECTORY = new Template('5', "0000755");
    private static final Template PAX = new Template('x', "0000644");

    /** The zeros that follow this many bytes, up to the end of their last block. */
    public static int padding(long size) {
        return (int) (-size & (BLOCK_BYTES - 1));
    }

    public static void putZeros(int count, ByteBuffer into) {
        for (; count > 0; count -= BLOCK_BYTES) {
            into.put(ZEROS, 0, Math.min(count, BLOCK_BYTES));
        }
    }

    public int length() {
        int records = paxRecords().length;
        return records == 0 ? BLOCK_BYTES : 2 * BLOCK_BYTES + records + padding(records);
    }

    public void write(ByteBuffer into) {
        byte[] records = paxRecords();
        if (records.length > 0) {
            PAX.write(".tarn/pax", records.length, modifiedSeconds, into);
            putZeros(padding(records.length), into.put(records));
        }
        // The stand-in is for readers that know no PAX: a name cut short could be another member's, or unsafe.
        (name.endsWith("/") ? DIRECTORY : FILE)
                .write(nameFits() ? name : ".tarn/long-name", size > LARGEST_NUMBER ? 0 : size, modifiedSeconds, into);
    }

    private boolean nameFits() {
        int bits = 0;
        for (int i = 0; i < name.length(); i++) {
            bits |= name.charAt(i);
        }
        return bits < 0x80 && name.length() <= NAME_BYTES;
    }

    private byte[] paxRecords() {
        String records = (nameFits() ? "" : paxRecord("path=" + name));
        if (size > LARGEST_NUMBER) {
            records += paxRecord("size=" + size);
        }
        return records.isEmpty() ? NO_RECORDS : records.getBytes(UTF_8);
    }

    /** A record starts with its length, which counts its own digits. */
    private static String paxRecord(String field) {
        int rest = field.getBytes(UTF_8).length + 2;
        int length =
                rest + Integer.toString(rest + Integer.toString(rest).length()).length();
        return length + " " + field + "\n";
    }

    private static final class Template {
        private final byte[] block = new byte[BLOCK_BYTES];
        private final int sum;

        Template(char type, String mode) {
            ByteBuffer.wrap(block)
                    .put(MODE_AT, (mode + "\0" + "0000000\0".repeat(2)).getBytes(US_ASCII))
                    .put(CHECKSUM_AT, (" ".repeat(CHECKSUM_BYTES) + type).getBytes(US_ASCII))
                    .put(MAGIC_AT, (MAGIC + "00").getBytes(US_ASCII));
            int total = 0;
            for (byte b : block) {
                total += b;
            }
            sum = total;
        }

        void write(String name, long size, long modifiedSeconds, ByteBuffer into) {
            int at = into.position();
            into.put(block);
            int checksum = sum;
            for (int i = 0; i < name.length(); i++) {
                into.put(at + i, (byte) name.charAt(i));
                checksum += name.charAt(i);
            }
            checksum += putOctal(size, into, at + SIZE_AT, NUMBER_BYTES - 1);
            checksum += putOctal(modifiedSeconds, into, at + TIME_AT, NUMBER_BYTES - 1);
            putOctal(checksum, into, at + CHECKSUM_AT, CHECKSUM_BYTES - 1);
        }

        /** Returns the sum of the bytes. */
        private static int putOctal(long number, ByteBuffer into, int at, int digits) {
            int sum = 0;
            for (int i = digits - 1; i >= 0; i--, number >>>= 3) {
                byte digit = (byte) ('0' + (number & 7));
                into.put(at + i, digit);
                sum += digit;
            }
            return sum;
        }
    }
}
