package io.tarn.cli.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cli.bench.Connection.Request;
import java.io.IOException;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Writes one object as a multipart upload, a part at a time. One that fails is aborted. */
record Multipart(Connection connection, String key) {
    private static final Pattern UPLOAD_ID = Pattern.compile("<UploadId>([^<]{1,1024})<");

    void put(long objectBytes, long partBytes, LongFunction<Connection.Body> bodyOfLength) throws IOException {
        Matcher started = UPLOAD_ID.matcher(call("POST", Map.of("uploads", ""), ""));
        if (!started.find()) {
            throw new IOException("the upload of " + key + " was given no id");
        }
        String id = started.group(1);
        try {
            StringBuilder parts = new StringBuilder("<CompleteMultipartUpload>");
            for (long number = 1, left = objectBytes; left > 0; number++, left -= partBytes) {
                long length = Math.min(left, partBytes);
                Map<String, String> query = Map.of("partNumber", Long.toString(number), "uploadId", id);
                Request part = new Request("PUT", key, query, "", length, bodyOfLength.apply(length));
                String etag = connection.call(part, reply -> {
                    reply.skip(Long.MAX_VALUE);
                    return reply.etag();
                });
                parts.append("<Part><PartNumber>" + number + "</PartNumber><ETag>" + etag + "</ETag></Part>");
            }
            // A completion may fail after its status has been sent.
            String answer = call("POST", Map.of("uploadId", id), parts + "</CompleteMultipartUpload>");
            if (!answer.contains("<CompleteMultipartUploadResult")) {
                throw new IOException("the upload of " + key + " was not completed" + Connection.explain(answer));
            }
        } catch (IOException e) {
            try {
                call("DELETE", Map.of("uploadId", id), "");
            } catch (IOException alsoFailed) {
                e.addSuppressed(alsoFailed);
            }
            throw e;
        }
    }

    private String call(String method, Map<String, String> query, String body) throws IOException {
        return connection.call(Request.of(method, key, query, "", body.getBytes(UTF_8)), Reply::text);
    }
}
