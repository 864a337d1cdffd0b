package io.tarn.gateway.protocol;

import io.vertx.core.MultiMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A request's head, decoded once. Signing and dispatch both read this, so they cannot disagree about it. */
public final class S3Request {
    private static final String AMZ = "x-amz-";

    private final String method;
    private final String rawPath;
    private final String path;
    private final @Nullable String hostBucket;
    private final String bucket;
    private final String key;
    private final Map<String, String> query;
    private final MultiMap headers;
    private final Map<String, String> amzHeaders = new HashMap<>();

    public S3Request(String method, String rawPath, String rawQuery, MultiMap headers, VirtualHosts hosts) {
        if (!rawPath.startsWith("/")) {
            throw S3Error.InvalidURI.because("The path must begin with a slash.");
        }
        this.method = method;
        this.rawPath = rawPath;
        this.path = UriCodec.decode(rawPath);
        this.query = parseQuery(rawQuery);
        this.headers = headers;
        this.hostBucket = hosts.bucket(headers.get("host"));
        if (hostBucket != null) {
            bucket = hostBucket;
            key = path.substring(1);
        } else {
            int slash = path.indexOf('/', 1);
            bucket = slash < 0 ? path.substring(1) : path.substring(1, slash);
            key = slash < 0 ? "" : path.substring(slash + 1);
        }
        headers.forEach(this::collectAmzHeader);
        query.forEach((name, value) -> {
            if (isAmz(name)) {
                amzHeaders.putIfAbsent(name.toLowerCase(Locale.ROOT), value);
            }
        });
    }

    private S3Request(S3Request form, String key, MultiMap headers) {
        this.method = "PUT";
        this.rawPath = form.rawPath;
        this.path = form.path;
        this.query = Map.of();
        this.headers = headers;
        this.hostBucket = form.hostBucket;
        this.bucket = form.bucket;
        this.key = key;
        headers.forEach(this::collectAmzHeader);
    }

    /** The PUT that a browser's form stands for. */
    public S3Request asPut(String key, Map<String, String> fields) {
        return new S3Request(this, key, MultiMap.caseInsensitiveMultiMap().addAll(fields));
    }

    private static Map<String, String> parseQuery(String rawQuery) {
        if (rawQuery.isEmpty()) {
            return Map.of();
        }
        Map<String, String> query = new HashMap<>();
        for (String parameter : Text.split(rawQuery, '&')) {
            int equals = parameter.indexOf('=');
            String name = UriCodec.decode(equals < 0 ? parameter : parameter.substring(0, equals));
            String value = equals < 0 ? "" : UriCodec.decode(parameter.substring(equals + 1));
            if (query.put(name, value) != null) {
                throw S3Error.InvalidArgument.because("The query parameter " + name + " is given more than once.");
            }
        }
        return query;
    }

    private void collectAmzHeader(String name, String value) {
        if (isAmz(name)) {
            amzHeaders.merge(name.toLowerCase(Locale.ROOT), value, (first, second) -> first + "," + second);
        }
    }

    private static boolean isAmz(String name) {
        return name.regionMatches(true, 0, AMZ, 0, AMZ.length());
    }

    public String method() {
        return method;
    }

    public String rawPath() {
        return rawPath;
    }

    public String path() {
        return path;
    }

    /** The path if it is one of Tarn's own, and otherwise empty. No bucket's name begins with an underscore. */
    public String ownPath() {
        return hostBucket == null && bucket.equals("_tarn") ? path : "";
    }

    public boolean isVirtualHosted() {
        return hostBucket != null;
    }

    /** Empty if the request names no bucket. */
    public String bucket() {
        return bucket;
    }

    /** Empty if the request names no object. */
    public String key() {
        return key;
    }

    public Map<String, String> query() {
        return query;
    }

    public @Nullable String query(String name) {
        return query.get(name);
    }

    /** A header that was really sent as one, with repeats joined by commas. */
    public @Nullable String header(String name) {
        if (!headers.contains(name)) {
            return null;
        }
        List<String> values = headers.getAll(name);
        return values.size() == 1 ? values.getFirst() : String.join(",", values);
    }

    /** The {@code x-amz-*} headers by lower-case name, with the query parameters that stand in for them in a URL. */
    public Map<String, String> amzHeaders() {
        return amzHeaders;
    }

    public @Nullable String amz(String name) {
        return amzHeaders.get(name);
    }
}
