package io.tarn.objects.tier;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.tarn.metadata.Listing;
import io.tarn.metadata.proto.Expired;
import io.tarn.metadata.proto.StorageClass;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.remote.Remote;
import io.tarn.objects.remote.Remotes;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Gives a test's store a cold tier, in a small S3 service on loopback, and moves its bytes about at random. */
public final class TierMoves implements AutoCloseable {
    private static final Pattern RANGE = Pattern.compile("bytes=(\\d+)-(\\d+)");

    static {
        System.setProperty("sun.net.httpserver.nodelay", "true");
    }

    private final Map<String, byte[]> objects = new ConcurrentHashMap<>();
    private final AtomicInteger uploads = new AtomicInteger();
    private final HttpServer server;

    /** Registers the remote "far", and opens the cold tier there. */
    public TierMoves(ObjectStore store) throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", this::serve);
        server.start();
        URI url = URI.create("http://127.0.0.1:" + server.getAddress().getPort());
        store.remotes().add(new Remote("far", url, "us-east-1", ""), new Remotes.Keys("access", "secret"));
        store.tiers().openCold("far", "cold", "");
    }

    /** How many containers have gone cold so far. */
    public int uploads() {
        return uploads.get();
    }

    /** The names of the objects in the cold tier. */
    public Set<String> objects() {
        return objects.keySet();
    }

    /** Sends everything cold, brings it back, or pins some of a bucket's bytes as a transition would. */
    public void shuffle(ObjectStore store, String bucket, Random random) {
        switch (random.nextInt(4)) {
            case 0 -> store.tiers().closeCold();
            case 1 -> {
                List<Expired> due =
                        store.namespace().keys().list(bucket, new Listing.Query("", "", "", 4)).entries().stream()
                                .map(entry -> Expired.newBuilder()
                                        .setKey(entry.key())
                                        .setVersion(entry.value())
                                        .setTransition(StorageClass.forNumber(1 + random.nextInt(3)))
                                        .build())
                                .toList();
                store.tiers().mover().move(bucket, due);
            }
            default -> {
                store.tiers().openCold("far", "cold", "");
                store.tiers()
                        .setPolicy(false, policy -> policy.setColdIdleSeconds(0).setHotReads(random.nextInt(3)));
            }
        }
    }

    private void serve(HttpExchange call) throws IOException {
        try (call) {
            String key = call.getRequestURI().getPath();
            byte[] body = call.getRequestBody().readAllBytes();
            byte[] object = objects.get(key);
            switch (call.getRequestMethod()) {
                case "POST" ->
                    reply(
                            call,
                            200,
                            "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>");
                case "PUT" -> {
                    objects.put(key, body);
                    uploads.addAndGet(key.endsWith(".shard") ? 1 : 0);
                    call.sendResponseHeaders(200, -1);
                }
                case "DELETE" -> {
                    objects.remove(key);
                    call.sendResponseHeaders(204, -1);
                }
                case "HEAD" -> {
                    call.getResponseHeaders()
                            .set("Content-Length", Integer.toString(object == null ? 0 : object.length));
                    call.sendResponseHeaders(object == null ? 404 : 200, -1);
                }
                default -> get(call, object);
            }
        }
    }

    private static void get(HttpExchange call, byte[] object) throws IOException {
        Matcher range = RANGE.matcher(String.valueOf(call.getRequestHeaders().getFirst("Range")));
        if (!range.matches()) {
            reply(call, 200, "<ListAllMyBucketsResult/>");
        } else if (object == null) {
            reply(call, 404, "<Error><Code>NoSuchKey</Code></Error>");
        } else if (Integer.parseInt(range.group(1)) >= object.length) {
            reply(call, 416, "<Error><Code>InvalidRange</Code></Error>");
        } else {
            int from = Integer.parseInt(range.group(1));
            int length = Math.min(object.length, Integer.parseInt(range.group(2)) + 1) - from;
            call.sendResponseHeaders(206, length);
            call.getResponseBody().write(object, from, length);
        }
    }

    private static void reply(HttpExchange call, int status, String xml) throws IOException {
        call.sendResponseHeaders(status, xml.length());
        call.getResponseBody().write(xml.getBytes(StandardCharsets.US_ASCII));
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
