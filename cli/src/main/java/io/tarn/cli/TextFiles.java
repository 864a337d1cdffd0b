package io.tarn.cli;

import io.tarn.gateway.protocol.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Reads small files that people edit. */
public final class TextFiles {
    // Far above any real settings file; stops a mistyped path from filling the heap.
    private static final int MAX_BYTES = 1 << 20;

    private TextFiles() {}

    /** Every line, without the blanks around it. */
    static List<String> lines(Path file) throws IOException {
        return text(file).lines().map(String::strip).toList();
    }

    public static String text(Path file) throws IOException {
        if (Files.isDirectory(file)) {
            throw new IOException(file + " is a folder, not a file");
        }
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw new IOException(file + " is larger than 1 MiB");
            }
            return Text.utf8(ByteBuffer.wrap(bytes))
                    .orElseThrow(() -> new IOException(file + " is not UTF-8 text: save it as UTF-8"))
                    .replace("\uFEFF", "");
        }
    }
}
