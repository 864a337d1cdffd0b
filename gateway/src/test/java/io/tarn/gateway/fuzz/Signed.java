package io.tarn.gateway.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.gateway.auth.Authenticator;
import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.payload.Payload;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.testing.NoUsers;
import io.tarn.gateway.testing.ParsedRequests;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestData;
import io.tarn.objects.ByteSource;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Signatures, and bodies in aws-chunked. */
final class Signed {
    private static final Credentials ROOT = new Credentials("root", "secret");
    private static final Instant NOW = Instant.parse("2026-03-01T00:00:05Z");
    static final Authenticator AUTHENTICATOR = new Authenticator(ROOT, new NoUsers(), InstantSource.fixed(NOW));

    private static final Pattern REQUEST_LINE = Pattern.compile("[A-Z]+ [!-~\\x80-\\xff]+( HTTP/1.1)?");
    private static final Pattern HEADER = Pattern.compile("[\\w-]+:[\\t -~\\x80-\\xff]*");
    private static final String CRC32 = "x-amz-checksum-crc32:NhCmhg==";
    private static final List<RawRequest> UPLOADS = List.of(
            request("PUT").signedChunks(null, "hello"),
            request("PUT").signedChunks(CRC32, "hello"),
            request("PUT")
                    .header("x-amz-content-sha256", "STREAMING-UNSIGNED-PAYLOAD-TRAILER")
                    .header("x-amz-trailer", "x-amz-checksum-crc32")
                    .header("x-amz-decoded-content-length", "5")
                    .body("5\r\nhello\r\n0\r\n" + CRC32 + "\r\n\r\n"));
    private static final List<S3Request> UPLOAD_HEADS =
            UPLOADS.stream().map(upload -> ParsedRequests.parse(upload.head())).toList();

    private Signed() {}

    private static RawRequest request(String method) {
        return new RawRequest(null, ROOT, method, "/b/k?a=1").signedAt(NOW);
    }

    static List<String> heads() {
        byte[] version2 = RawRequest.hmac("HmacSHA1", "secret".getBytes(UTF_8), "GET\n\n\n1772323300\n/b/k");
        return List.of(
                request("GET").header("x-amz-meta-colour", "blue").head(),
                request("GET").presigned(60).head(),
                "GET /b/k?AWSAccessKeyId=root&Expires=1772323300&Signature="
                        + URLEncoder.encode(TestData.base64(version2), UTF_8) + " HTTP/1.1\r\nhost: localhost\r\n");
    }

    /** Leaves out the lines that HTTP itself would have refused. */
    static void authenticate(String head) {
        List<String> lines = head.lines().toList();
        if (!lines.isEmpty() && REQUEST_LINE.matcher(lines.getFirst()).matches()) {
            List<String> headers =
                    lines.stream().skip(1).filter(HEADER.asMatchPredicate()).toList();
            AUTHENTICATOR.authenticate(ParsedRequests.parse(lines.getFirst() + "\n" + String.join("\n", headers)));
        }
    }

    /** The first byte chooses the request's head. */
    static List<String> chunkedBodies() {
        return IntStream.range(0, UPLOADS.size())
                .mapToObj(i -> (char) i + new String(UPLOADS.get(i).body(), ISO_8859_1))
                .toList();
    }

    static void decode(String input) {
        if (!input.isEmpty()) {
            S3Request head = UPLOAD_HEADS.get(input.charAt(0) % UPLOADS.size());
            new Payload(head, AUTHENTICATOR.authenticate(head), wire(input.substring(1)), null).readBudgetedDocument();
        }
    }

    /** Gives the bytes in runs whose length varies with the input's. */
    static ByteSource wire(String body) {
        ByteBuffer rest = ISO_8859_1.encode(body);
        return into -> {
            if (!rest.hasRemaining()) {
                return -1;
            }
            byte[] run = new byte[Math.min(1 + body.length() % 97, Math.min(rest.remaining(), into.remaining()))];
            rest.get(run);
            into.put(run);
            return run.length;
        };
    }
}
