package io.tarn.objects;

public record ByteRange(long offset, long length) {
    public static final ByteRange NOTHING = new ByteRange(0, 0);

    public ByteRange {
        if (offset < 0 || length < 0) {
            throw new IllegalArgumentException("not a range: " + length + " bytes at " + offset);
        }
    }

    public long end() {
        return offset + length;
    }
}
