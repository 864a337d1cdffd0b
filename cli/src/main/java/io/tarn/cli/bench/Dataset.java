package io.tarn.cli.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cli.bench.Connection.Request;
import io.tarn.gateway.protocol.Digests;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Numbered objects of one size in one folder, and the requests on them. An object is random bytes, with a stamp every
 * 256 KiB: its number, then a random number. Readers check the first, and the second defeats deduplication.
 *
 * @param partBytes 0 to write each object in one request
 */
record Dataset(String folder, long objectBytes, long partBytes) {
    static final int STAMP_BYTES = 2 * Long.BYTES;
    static final int KEYS_PER_DELETE = 1000;

    private static final int PIECE_BYTES = 256 << 10;
    private static final int TAR_BLOCK = 512;
    private static final ByteBuffer NOISE = noise();

    Dataset(String folder, long objectBytes) {
        this(folder, objectBytes, 0);
    }

    private static ByteBuffer noise() {
        byte[] bytes = new byte[PIECE_BYTES];
        ThreadLocalRandom.current().nextBytes(bytes);
        return ByteBuffer.allocateDirect(bytes.length).put(bytes).flip();
    }

    /** Ten digits, so that keys sort as their numbers do. */
    String key(int number) {
        return folder + Long.toString(10_000_000_000L + number).substring(1);
    }

    void put(Connection connection, int number) throws IOException {
        if (partBytes == 0) {
            connection.call(
                    new Request("PUT", key(number), Map.of(), "", objectBytes, body(number, objectBytes)), Reply::text);
        } else {
            new Multipart(connection, key(number)).put(objectBytes, partBytes, bytes -> body(number, bytes));
        }
    }

    private static Connection.Body body(int number, long bytes) {
        return (head, to) -> {
            for (long left = bytes; left > 0; left -= PIECE_BYTES) {
                int length = (int) Math.min(left, PIECE_BYTES);
                ByteBuffer stamp = ByteBuffer.allocate(STAMP_BYTES)
                        .putLong(0, number)
                        .putLong(Long.BYTES, ThreadLocalRandom.current().nextLong())
                        .limit(Math.min(length, STAMP_BYTES));
                to.write(head, stamp, NOISE.slice(0, length - stamp.limit()));
            }
        };
    }

    /** Returns what the cache endpoint said of the read, or null from any other. */
    @Nullable
    String get(Connection connection, int number) throws IOException {
        return connection
                .call(Request.get(key(number), Map.of()), reply -> {
                    readObject(reply, number, Long.MAX_VALUE);
                    return reply;
                })
                .cacheResult();
    }

    private void readObject(Reply reply, int number, long mostBytes) throws IOException {
        byte[] stamp = new byte[Long.BYTES];
        long length = reply.read(stamp, 0, (int) Math.min(mostBytes, stamp.length));
        length += reply.skip(mostBytes - length);
        if (length != objectBytes) {
            throw new IOException("got " + length + " bytes of " + key(number) + " in place of " + objectBytes);
        }
        if (ByteBuffer.wrap(stamp).getLong() != number) {
            throw new IOException("got other bytes than were written to " + key(number));
        }
    }

    void getBatch(Connection connection, int[] numbers) throws IOException {
        StringBuilder keys = new StringBuilder();
        for (int number : numbers) {
            keys.append(keys.isEmpty() ? "[\"" : ",\"").append(key(number)).append('"');
        }
        byte[] body = keys.append(']').toString().getBytes(UTF_8);
        connection.call(
                Request.of("POST", "", Map.of("batch", ""), "content-type: application/json\r\n", body),
                reply -> readTar(reply, numbers));
    }

    /** Keys here are short and plain, so each member has one header. */
    Reply readTar(Reply reply, int[] numbers) throws IOException {
        byte[] header = new byte[TAR_BLOCK];
        for (int number : numbers) {
            if (reply.read(header, 0, TAR_BLOCK) < TAR_BLOCK || header[0] == 0) {
                throw new IOException("the tar ends before " + key(number));
            }
            long size = Reply.number(new String(header, 124, 12, UTF_8).trim(), 8);
            readObject(reply, number, size);
            reply.skip(-size & (TAR_BLOCK - 1));
        }
        if (reply.read(header, 0, TAR_BLOCK) < TAR_BLOCK || header[0] != 0 || reply.skip(Long.MAX_VALUE) < TAR_BLOCK) {
            throw new IOException("the tar does not end after its last key");
        }
        return reply;
    }

    /** Lists a page that must be full. The XML is searched and not parsed, as parsing costs more than serving it. */
    void list(Connection connection, int first, int count) throws IOException {
        String after = first == 0 ? folder : key(first - 1);
        Map<String, String> query =
                Map.of("list-type", "2", "prefix", folder, "max-keys", Integer.toString(count), "start-after", after);
        String page = connection.call(Request.get("", query), Reply::text);
        int found = 0;
        for (int at = 0; (at = page.indexOf("<Key>", at)) >= 0; found++) {
            at += "<Key>".length();
            if (!page.startsWith(key(first + found), at)) {
                throw new IOException("the listing does not have " + key(first + found) + " in its place");
            }
        }
        if (found != count) {
            throw new IOException("the listing after " + after + " has " + found + " keys in place of " + count);
        }
    }

    void delete(Connection connection, int first, int count) throws IOException {
        StringBuilder xml = new StringBuilder("<Delete xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">");
        for (int number = first; number < first + count; number++) {
            xml.append("<Object><Key>").append(key(number)).append("</Key></Object>");
        }
        byte[] body = xml.append("<Quiet>true</Quiet></Delete>").toString().getBytes(UTF_8);
        String md5 = Base64.getEncoder().encodeToString(Digests.named("MD5").digest(body));
        String answer = connection.call(
                Request.of("POST", "", Map.of("delete", ""), "content-md5: " + md5 + "\r\n", body), Reply::text);
        // A failed PUT leaves no key, and some stores call deleting that an error.
        if (answer.replace("<Code>NoSuchKey<", "").contains("<Code>")) {
            throw new IOException("some keys were not deleted" + Connection.explain(answer));
        }
    }
}
