package io.tarn.objects.backup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import io.tarn.cluster.Cursor;
import io.tarn.cluster.View;
import io.tarn.objects.proto.BackupHeader;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.zip.CRC32C;

/**
 * The format of a backup, on a node or in a file.
 *
 * <pre>
 * file     "tarn-backup 1\n" | length: 4 | BackupHeader | its CRC32C: 4 | one zstd frame, with its checksum
 * frame    the namespace's rows | 00 | the container manager's rows | 00
 * row      varint length | key | varint length | value
 * </pre>
 */
final class BackupFile {
    static final BiConsumer<byte[], byte[]> SKIP = (_, _) -> {};

    private static final String NAME = "tarn-backup ";
    private static final String FORMAT = NAME + "1\n";
    private static final int MAX_HEADER_BYTES = 4 << 20;
    /** Above any row that a log entry can make. */
    private static final int MAX_ROW_BYTES = 64 << 20;
    /** A few milliseconds of work. */
    private static final int SLICE_BYTES = 256 << 10;

    private BackupFile() {}

    /** Failures of the stream are unchecked. Closing leaves the stream open. */
    static final class Writer implements Closeable {
        private final ZstdOutputStreamNoFinalizer frame;
        private final CodedOutputStream rows;
        private final OutputStream out;
        private final Consumer<Runnable> pace;

        /** @param pace runs each slice of the work */
        Writer(OutputStream out, Consumer<Runnable> pace) throws IOException {
            this.out = out;
            this.pace = pace;
            frame = new ZstdOutputStreamNoFinalizer(out, 1).setChecksum(true);
            rows = CodedOutputStream.newInstance(frame, 64 << 10);
        }

        BackupHeader begin(BackupHeader header) {
            try {
                byte[] bytes = header.toByteArray();
                DataOutputStream data = new DataOutputStream(out);
                data.write(FORMAT.getBytes(ISO_8859_1));
                data.writeInt(bytes.length);
                data.write(bytes);
                data.writeInt(crc(bytes));
                return header;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        Writer add(View view) {
            try (Cursor cursor = view.scanAll()) {
                addRows(cursor);
            }
            return this;
        }

        void addRows(Cursor cursor) {
            do {
                pace.accept(() -> addSlice(cursor));
            } while (cursor.valid());
        }

        private void addSlice(Cursor cursor) {
            try {
                for (int bytes = 0; cursor.valid() && bytes < SLICE_BYTES; cursor.next()) {
                    byte[] value = cursor.value();
                    rows.writeByteArrayNoTag(cursor.key());
                    rows.writeByteArrayNoTag(value);
                    bytes += cursor.key().length + value.length;
                }
                if (!cursor.valid()) {
                    rows.writeUInt32NoTag(0);
                    rows.flush();
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public void close() throws IOException {
            frame.closeWithoutClosingParentStream();
        }
    }

    static BackupHeader readHeader(InputStream in) throws IOException {
        String format = new String(in.readNBytes(FORMAT.length()), ISO_8859_1);
        if (!format.equals(FORMAT)) {
            throw new IOException(
                    format.matches(NAME + "\\d[\\d\n]")
                            ? "it is a \"%s\", but this Tarn reads \"%s\"".formatted(format.strip(), FORMAT.strip())
                            : "it is not a backup of Tarn's metadata");
        }
        try {
            DataInputStream data = new DataInputStream(in);
            byte[] bytes = data.readNBytes(bounded(data.readInt(), MAX_HEADER_BYTES));
            if (data.readInt() != crc(bytes)) {
                throw new IOException("its header is damaged");
            }
            return BackupHeader.parseFrom(bytes);
        } catch (EOFException e) {
            throw new IOException("it is cut short", e);
        }
    }

    /** Rows are handed over before the checksum is known, so read it once with {@link #SKIP} before using any. */
    static BackupHeader read(InputStream in, BiConsumer<byte[], byte[]> names, BiConsumer<byte[], byte[]> containers)
            throws IOException {
        BackupHeader header = readHeader(in);
        try (InputStream frame = new ZstdInputStreamNoFinalizer(in)) {
            CodedInputStream rows = CodedInputStream.newInstance(frame, 64 << 10);
            readRows(rows, names);
            readRows(rows, containers);
            if (!rows.isAtEnd()) {
                throw new IOException("more follows the last row");
            }
            return header;
        } catch (IOException e) {
            throw new IOException("it is damaged or cut short: " + e.getMessage(), e);
        }
    }

    private static void readRows(CodedInputStream rows, BiConsumer<byte[], byte[]> action) throws IOException {
        for (byte[] key = readBytes(rows); key.length > 0; key = readBytes(rows)) {
            action.accept(key, readBytes(rows));
            rows.resetSizeCounter();
        }
    }

    private static byte[] readBytes(CodedInputStream rows) throws IOException {
        return rows.readRawBytes(bounded(rows.readRawVarint32(), MAX_ROW_BYTES));
    }

    private static int bounded(int length, int most) throws IOException {
        if (length < 0 || length > most) {
            throw new IOException("a length in it is damaged");
        }
        return length;
    }

    private static int crc(byte[] bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes);
        return (int) crc.getValue();
    }
}
