package io.tarn.gateway.payload;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.auth.Authenticator;
import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.testing.Mutations;
import io.tarn.gateway.testing.NoUsers;
import io.tarn.gateway.testing.ParsedRequests;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestData;
import io.tarn.objects.ByteSource;
import java.nio.ByteBuffer;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PayloadTest {
    private static final Credentials ROOT = new Credentials("root", "secret");
    private static final Authenticator AUTHENTICATOR = new Authenticator(ROOT, new NoUsers(), InstantSource.system());
    private static final String HELLO_CRC32 = "x-amz-checksum-crc32:NhCmhg==";

    /** The published check values of the CRCs, and the reference xxHash values of no input. */
    @ParameterizedTest
    @CsvSource({
        "CRC32, 123456789, cbf43926",
        "CRC32C, 123456789, e3069283",
        "CRC64NVME, 123456789, ae8b14860a799888",
        "XXHASH64, '', ef46db3751d8e999",
        "XXHASH3, '', 2d06800538d394c2",
        "XXHASH128, '', 99aa06d3014798d86001c324468d497f"
    })
    void checksumsAreBigEndian(ChecksumAlgorithm algorithm, String input, String hex) {
        Hasher hasher = algorithm.newHasher();
        hasher.update(ByteBuffer.wrap(input.getBytes(ISO_8859_1)));
        assertThat(HexFormat.of().formatHex(hasher.finish())).isEqualTo(hex);
    }

    @Property(seed = "1", tries = 100)
    void signedChunksDecodeHoweverTheyAreSplit(
            @ForAll @IntRange(max = 50_000) int size,
            @ForAll @IntRange(min = 8192, max = 20_000) int chunkSize,
            @ForAll @IntRange(min = 1, max = 9000) int maxRead,
            @ForAll boolean withTrailer) {
        String data = new String(TestData.bytes(size), ISO_8859_1);
        List<String> chunks = new ArrayList<>();
        for (int at = 0; at < size; at += chunkSize) {
            chunks.add(data.substring(at, Math.min(size, at + chunkSize)));
        }
        String trailer = "x-amz-checksum-sha1:" + TestData.base64(TestData.digest("SHA-1", TestData.bytes(size)));
        RawRequest request = put().signedChunks(withTrailer ? trailer : null, chunks.toArray(String[]::new));
        assertThat(outcome(request.head(), body(request), maxRead)).isEqualTo(data);
    }

    /** In these, | is CRLF, ~ is LF and $ is the right trailer. */
    @ParameterizedTest
    @CsvSource({
        "5|hello|0|$||, hello",
        "5|hello|0|$~||, hello",
        "05|hello|0|X-Amz-Checksum-Crc32: NhCmhg==||, hello",
        "5|hello|0||, MalformedTrailerError",
        "5|hello|0|x-amz-checksum-crc32c:NhCmhg==||, MalformedTrailerError",
        "5|hello|0|$|x-amz-meta-a:b||, MalformedTrailerError",
        "5|hello|0|$||||||, MalformedTrailerError",
        "5|hello|0|x-amz-checksum-crc32:AAAAAA==||, BadDigest",
        "5|hello|0|x-amz-checksum-crc32:!||, InvalidRequest",
        "5|hel, IncompleteBody",
        "5|hello|, IncompleteBody",
        "4|hello|0|$||, IncompleteBody",
        "4|hell|0|$||, IncompleteBody",
        "6|hello!|0|$||, IncompleteBody",
        "-5|hello|0|$||, IncompleteBody",
        "ffffffffffffffff|hello|0|$||, IncompleteBody",
        "hello, IncompleteBody",
        "3|hel|2|lo|0|$||, InvalidChunkSizeError"
    })
    void unsignedChunksDecodeOrGetTheirOwnError(String body, String outcome) {
        String framed = body.replace("|", "\r\n").replace("~", "\n").replace("$", HELLO_CRC32);
        assertThat(outcome(unsignedChunks().head(), framed, 3)).isEqualTo(outcome);
    }

    @Test
    void signedDataAndTrailersCannotBeChanged() {
        RawRequest request = put().signedChunks(HELLO_CRC32, "hello");
        String body = body(request);
        assertThat(outcome(request.head(), body.replace("hg==\r\n", "hg==\n\r\n"), 7))
                .isEqualTo("hello");
        assertThat(outcome(request.head(), body.replace("hello", "jello"), 7)).isEqualTo("SignatureDoesNotMatch");
        assertThat(outcome(request.head(), body.replace("NhCm", "AAAA"), 7)).isEqualTo("SignatureDoesNotMatch");
        String unsigned = body.substring(0, body.indexOf("x-amz-trailer-signature"));
        assertThat(outcome(request.head(), unsigned, 7)).isEqualTo("MalformedTrailerError");
    }

    @Test
    void damagedFramingNeverYieldsOtherBytes() {
        Random random = new Random(1);
        for (RawRequest request : List.of(
                unsignedChunks(), put().signedChunks(HELLO_CRC32, "hello"), put().signedChunks(null, "hello"))) {
            String head = request.head();
            for (int i = 0; i < 3000; i++) {
                String damaged = Mutations.mutate(body(request), random);
                assertThat(outcome(head, damaged, 1 + random.nextInt(50)))
                        .as(damaged)
                        .isIn(
                                "hello",
                                "IncompleteBody",
                                "MalformedTrailerError",
                                "SignatureDoesNotMatch",
                                "BadDigest",
                                "InvalidRequest",
                                "InvalidChunkSizeError");
            }
        }
    }

    private static RawRequest put() {
        return new RawRequest(null, ROOT, "PUT", "/b/k");
    }

    private static RawRequest unsignedChunks() {
        return put().header("x-amz-content-sha256", "STREAMING-UNSIGNED-PAYLOAD-TRAILER")
                .header("x-amz-trailer", "x-amz-checksum-crc32")
                .header("x-amz-decoded-content-length", "5")
                .body("5\r\nhello\r\n0\r\n" + HELLO_CRC32 + "\r\n\r\n");
    }

    private static String body(RawRequest request) {
        return new String(request.body(), ISO_8859_1);
    }

    /** The decoded body, or the code of the error. */
    private static String outcome(String head, String body, int maxRead) {
        ByteBuffer bytes = ByteBuffer.wrap(body.getBytes(ISO_8859_1));
        ByteSource wire = destination -> {
            if (!bytes.hasRemaining()) {
                return -1;
            }
            int count = Math.min(maxRead, Math.min(bytes.remaining(), destination.remaining()));
            destination.put(bytes.array(), bytes.position(), count);
            bytes.position(bytes.position() + count);
            return count;
        };
        try {
            S3Request request = ParsedRequests.parse(head);
            Payload payload = new Payload(request, AUTHENTICATOR.authenticate(request), wire, null);
            return new String(payload.readBudgetedDocument(), ISO_8859_1);
        } catch (S3Exception e) {
            return e.error().name();
        }
    }
}
