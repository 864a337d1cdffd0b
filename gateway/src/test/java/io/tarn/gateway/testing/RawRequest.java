package io.tarn.gateway.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.tarn.gateway.auth.Credentials;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import software.amazon.awssdk.utils.http.SdkHttpUtils;

/** A request that no SDK would send, signed by code that shares nothing with the gateway's. */
public final class RawRequest {
    private static final DateTimeFormatter TIMESTAMP =
            DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmss'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);

    private final InetSocketAddress server;
    private final String method;
    private final Map<String, String> signed = new TreeMap<>();
    private final List<String> headerLines = new ArrayList<>();
    private String target;
    private Credentials credentials;
    private String region = "us-east-1";
    private String service = "s3";
    private Instant time = Instant.now();
    private byte[] body = new byte[0];
    private long presignedSeconds = -1;

    /** The target is sent as it is given. */
    public RawRequest(InetSocketAddress server, Credentials credentials, String method, String target) {
        this.server = server;
        this.credentials = credentials;
        this.method = method;
        this.target = target;
    }

    public RawRequest header(String name, String value) {
        signed.merge(name.toLowerCase(Locale.ROOT), value.trim().replaceAll(" +", " "), (a, b) -> a + "," + b);
        return unsignedHeader(name, value);
    }

    public RawRequest unsignedHeader(String name, String value) {
        headerLines.add(name + ": " + value + "\r\n");
        return this;
    }

    public RawRequest body(String latin1) {
        return body(latin1.getBytes(ISO_8859_1));
    }

    public RawRequest body(byte[] bytes) {
        body = bytes;
        return this;
    }

    public byte[] body() {
        return body;
    }

    /** A body with the SHA-256 that protects it. */
    public RawRequest hashedBody(String latin1) {
        return header("x-amz-content-sha256", sha256(latin1)).body(latin1);
    }

    /** Null sends no signature. */
    public RawRequest as(Credentials signer) {
        credentials = signer;
        return this;
    }

    public RawRequest inRegion(String name) {
        region = name;
        return this;
    }

    public RawRequest forService(String name) {
        service = name;
        return this;
    }

    public RawRequest signedAt(Instant instant) {
        time = instant;
        return this;
    }

    public RawRequest presigned(long lifetimeSeconds) {
        presignedSeconds = lifetimeSeconds;
        return this;
    }

    /** Frames the chunks as a signed aws-chunked body, with a signed {@code name:value} trailer unless that is null. */
    public RawRequest signedChunks(String trailer, String... chunks) {
        header("x-amz-content-sha256", "STREAMING-AWS4-HMAC-SHA256-PAYLOAD" + (trailer == null ? "" : "-TRAILER"));
        header("x-amz-decoded-content-length", "" + String.join("", chunks).length());
        if (trailer != null) {
            header("x-amz-trailer", trailer.substring(0, trailer.indexOf(':')));
        }
        String signature = signature();
        StringBuilder framed = new StringBuilder();
        for (int i = 0; i <= chunks.length; i++) {
            String chunk = i < chunks.length ? chunks[i] : "";
            signature = sign("-PAYLOAD", signature + "\n" + sha256("") + "\n" + sha256(chunk));
            framed.append("%x;chunk-signature=%s\r\n".formatted(chunk.length(), signature));
            framed.append(chunk.isEmpty() ? "" : chunk + "\r\n");
        }
        if (trailer != null) {
            signature = sign("-TRAILER", signature + "\n" + sha256(trailer + "\n"));
            framed.append(trailer + "\r\nx-amz-trailer-signature:" + signature + "\r\n");
        }
        return body(framed + "\r\n");
    }

    public RawReply send() {
        try (RawConnection connection = new RawConnection(server)) {
            return connection.send(this);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    boolean isHead() {
        return method.equals("HEAD");
    }

    /** The request line and headers, with the blank line after them. */
    public String head() {
        String extra = "";
        if (credentials == null) {
            headerIfAbsent("host", "127.0.0.1");
        } else if (presignedSeconds >= 0) {
            headerIfAbsent("host", "127.0.0.1");
            target += (target.contains("?") ? "&" : "?") + "X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential="
                    + SdkHttpUtils.urlEncode(credentials.accessKey() + "/" + scope()) + "&X-Amz-Date="
                    + TIMESTAMP.format(time) + "&X-Amz-Expires=" + presignedSeconds + "&X-Amz-SignedHeaders="
                    + String.join("%3B", signed.keySet());
            target += "&X-Amz-Signature=" + signature();
        } else {
            String signature = signature();
            extra = "Authorization: AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s\r\n"
                    .formatted(credentials.accessKey(), scope(), String.join(";", signed.keySet()), signature);
        }
        boolean framed = signed.containsKey("content-length") || signed.containsKey("transfer-encoding");
        if (!framed && (body.length > 0 || method.startsWith("P"))) {
            extra += "Content-Length: " + body.length + "\r\n";
        }
        return method + " " + target + " HTTP/1.1\r\n" + String.join("", headerLines) + extra + "\r\n";
    }

    private String signature() {
        headerIfAbsent("host", "127.0.0.1");
        if (presignedSeconds < 0) {
            headerIfAbsent("x-amz-date", TIMESTAMP.format(time));
            headerIfAbsent("x-amz-content-sha256", "UNSIGNED-PAYLOAD");
        }
        String[] pathAndQuery = target.split("\\?", 2);
        Map<String, String> query = new TreeMap<>();
        for (String parameter : pathAndQuery.length == 1 ? new String[0] : pathAndQuery[1].split("&", 0)) {
            String[] pair = parameter.split("=", 2);
            query.put(recode(pair[0]), pair.length == 1 ? "" : recode(pair[1]));
        }
        String canonical = String.join(
                "\n",
                method,
                recode(pathAndQuery[0]).replace("%2F", "/"),
                query.entrySet().stream().map(Object::toString).collect(joining("&")),
                signed.entrySet().stream()
                        .map(e -> e.getKey() + ":" + e.getValue() + "\n")
                        .collect(joining()),
                String.join(";", signed.keySet()),
                signed.getOrDefault(
                        "x-amz-content-sha256", query.getOrDefault("X-Amz-Content-Sha256", "UNSIGNED-PAYLOAD")));
        return sign("", sha256(canonical));
    }

    private void headerIfAbsent(String name, String value) {
        if (!signed.containsKey(name)) {
            header(name, value);
        }
    }

    private static String recode(String raw) {
        return SdkHttpUtils.urlEncode(URLDecoder.decode(raw, UTF_8));
    }

    private String scope() {
        return TIMESTAMP.format(time).substring(0, 8) + "/" + region + "/" + service + "/aws4_request";
    }

    private String sign(String kind, String hashes) {
        String stringToSign =
                "AWS4-HMAC-SHA256" + kind + "\n" + TIMESTAMP.format(time) + "\n" + scope() + "\n" + hashes;
        byte[] key = ("AWS4" + credentials.secretKey()).getBytes(UTF_8);
        for (String step : scope().split("/", 0)) {
            key = hmac("HmacSHA256", key, step);
        }
        return HexFormat.of().formatHex(hmac("HmacSHA256", key, stringToSign));
    }

    public static byte[] hmac(String algorithm, byte[] key, String text) {
        try {
            Mac mac = Mac.getInstance(algorithm);
            mac.init(new SecretKeySpec(key, algorithm));
            return mac.doFinal(text.getBytes(UTF_8));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String sha256(String latin1) {
        return HexFormat.of().formatHex(TestData.digest("SHA-256", latin1.getBytes(ISO_8859_1)));
    }
}
