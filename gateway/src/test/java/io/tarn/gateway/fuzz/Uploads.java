package io.tarn.gateway.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.browser.Form;
import io.tarn.gateway.browser.FormFile;
import io.tarn.gateway.browser.FormPolicy;
import io.tarn.gateway.testing.Forms;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestData;
import io.tarn.objects.tar.TarScanner;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;

/** Browsers' forms, their policies, and tar archives. */
final class Uploads {
    private static final int BLOCK_BYTES = 512;
    private static final int CHECKSUM_AT = 148;

    private Uploads() {}

    /** The first line is the content type. */
    static List<String> forms() {
        String scope = "20260301/us-east-1/s3/aws4_request";
        byte[] key = "AWS4secret".getBytes(ISO_8859_1);
        for (String step : scope.split("/", 0)) {
            key = RawRequest.hmac("HmacSHA256", key, step);
        }
        Map<String, String> signed = new TreeMap<>(Map.of(
                "x-amz-algorithm", "AWS4-HMAC-SHA256",
                "x-amz-credential", "root/" + scope,
                "x-amz-date", "20260301T000000Z",
                "x-amz-signature", HexFormat.of().formatHex(RawRequest.hmac("HmacSHA256", key, "e30=")),
                "policy", "e30="));
        return List.of(
                Forms.CONTENT_TYPE + "\n" + Forms.body(Map.of("key", "up/${filename}"), "f", "content"),
                Forms.CONTENT_TYPE + "\n" + Forms.body(signed, "f", "content"));
    }

    static void readForm(String input) {
        String[] halves = input.split("\n", 2);
        Form form = new Form(halves[0], Signed.wire(halves[halves.length - 1]));
        FormFile file = new FormFile(form, 0, Long.MAX_VALUE);
        ByteBuffer piece = ByteBuffer.allocate(64);
        for (int count = 0; count >= 0; ) {
            count = file.read(piece.clear());
        }
        Signed.AUTHENTICATOR.authenticateForm(form.fields()::get);
    }

    static List<String> policies() {
        return List.of("""
                {"expiration": "2030-01-01T00:00:00.000Z", "conditions": [{"bucket": "b"},
                  ["starts-with", "$Content-Type", "image/"], ["eq", "$key", "k"], ["content-length-range", 1, "9"]]}""");
    }

    static void checkPolicy(String json) {
        FormPolicy.parse(TestData.base64(json.getBytes(ISO_8859_1)))
                .check("b", Map.of("key", "k", "content-type", "image/png"), Instant.EPOCH);
    }

    static List<String> tars() {
        return List.of(tar(TarArchiveOutputStream.LONGFILE_GNU), tar(TarArchiveOutputStream.LONGFILE_POSIX));
    }

    private static String tar(int longNames) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (TarArchiveOutputStream archive = new TarArchiveOutputStream(bytes)) {
            archive.setLongFileMode(longNames);
            for (String name : List.of("long".repeat(30), "m")) {
                TarArchiveEntry entry = new TarArchiveEntry(name);
                entry.setModTime(0);
                archive.putArchiveEntry(entry);
                archive.closeArchiveEntry();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toString(ISO_8859_1);
    }

    /** Mends the checksums of an archive of whole blocks, or no damage would get past them. */
    static void scanTar(String input) {
        byte[] tar = input.getBytes(ISO_8859_1);
        for (int at = 0; tar.length % BLOCK_BYTES == 0 && at < tar.length; at += BLOCK_BYTES) {
            if (tar[at + CHECKSUM_AT] == '0') {
                Arrays.fill(tar, at + CHECKSUM_AT, at + CHECKSUM_AT + 8, (byte) ' ');
                int sum = 0;
                for (int i = at; i < at + BLOCK_BYTES; i++) {
                    sum += tar[i] & 0xff;
                }
                System.arraycopy("%06o\0".formatted(sum).getBytes(ISO_8859_1), 0, tar, at + CHECKSUM_AT, 7);
            }
        }
        TarScanner.Source source = (offset, length) -> {
            assertThat(offset + length).isBetween(offset, (long) tar.length);
            return Arrays.copyOfRange(tar, (int) offset, (int) offset + length);
        };
        TarScanner.scan(source, tar.length).find("m");
    }
}
