package io.tarn.gateway.s3;

import static io.tarn.objects.ObjectText.CONTENT_HEADERS;
import static io.tarn.objects.ObjectText.USER_PREFIX;
import static io.tarn.objects.ObjectText.asAscii;
import static io.tarn.objects.ObjectText.isPrintableAscii;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.codec.http.HttpHeaderValidationUtil;
import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.Text;
import io.tarn.metadata.proto.Header;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The headers that are stored with an object and come back with it: content headers and user metadata. */
final class ObjectHeaders {
    private static final String OVERRIDE_PREFIX = "response-";

    /** No browser runs these in the page's origin, or takes them for another type that it would. */
    private static final Set<String> INERT_TYPES = Set.of(
            "binary/octet-stream",
            "application/octet-stream",
            "application/pdf",
            "application/x-tar",
            "audio/mpeg",
            "image/jpeg",
            "image/png",
            "video/mp4",
            "video/webm");
    /** AWS allows this much user metadata, and as much again of content headers. */
    private static final int MAX_BYTES = 2048;

    private ObjectHeaders() {}

    static List<Header> of(S3Request request) {
        List<Header> headers = new ArrayList<>();
        int contentBytes = 0;
        for (String name : CONTENT_HEADERS) {
            String value = request.header(name);
            if (value != null && name.equals("content-encoding")) {
                value = withoutFraming(value);
            }
            if (value != null && !value.isEmpty()) {
                headers.add(Header.newBuilder().setName(name).setValue(value).build());
                contentBytes += name.length() + value.length();
            }
        }
        int userBytes = 0;
        for (Map.Entry<String, String> header : request.amzHeaders().entrySet()) {
            String name = header.getKey();
            if (name.startsWith(USER_PREFIX)) {
                // One that came in the query has not been through HTTP's own check.
                if (!isPrintableAscii(name) || HttpHeaderValidationUtil.validateToken(name) >= 0) {
                    throw S3Error.InvalidArgument.because(name + " is not a valid header name.");
                }
                headers.add(Header.newBuilder()
                        .setName(name)
                        .setValue(header.getValue())
                        .build());
                userBytes +=
                        name.length() - USER_PREFIX.length() + header.getValue().getBytes(UTF_8).length;
            }
        }
        if (Math.max(userBytes, contentBytes) > MAX_BYTES) {
            throw S3Error.MetadataTooLarge.because("Your metadata headers exceed the maximum allowed metadata size.")
                    .with("Size", Math.max(userBytes, contentBytes))
                    .with("MaxSizeAllowed", MAX_BYTES);
        }
        return headers;
    }

    private static String withoutFraming(String contentEncoding) {
        List<String> codings = Text.split(contentEncoding, ',');
        return codings.removeIf("aws-chunked"::equalsIgnoreCase) ? String.join(",", codings) : contentEncoding;
    }

    /** Sets the stored headers on a reply, then those that the request's {@code response-*} parameters replace. */
    static void send(List<Header> stored, S3Request request, Exchange exchange) {
        String type = "binary/octet-stream";
        exchange.header("content-type", type);
        for (Header header : stored) {
            String name = header.getName();
            type = name.equals("content-type") ? header.getValue() : type;
            exchange.header(name, name.startsWith(USER_PREFIX) ? asAscii(header.getValue()) : header.getValue());
        }
        request.query().forEach((parameter, value) -> {
            String name = parameter.startsWith(OVERRIDE_PREFIX) ? parameter.substring(OVERRIDE_PREFIX.length()) : "";
            if (CONTENT_HEADERS.contains(name)) {
                if (value.chars().anyMatch(c -> c < ' ' || c == 0x7f)) {
                    throw S3Error.InvalidArgument.because(parameter + " must not hold control characters.");
                }
                exchange.header(name, new String(value.trim().getBytes(UTF_8), ISO_8859_1));
            }
        });
        // A path-style address has the console's origin, where nothing that was uploaded may run.
        if (!INERT_TYPES.contains(request.query().getOrDefault("response-content-type", type))
                && !request.isVirtualHosted()) {
            exchange.header("content-security-policy", "sandbox");
        }
    }

    /** A "not modified" reply repeats the headers that tell caches how long to keep their copy. */
    static void sendCaching(List<Header> stored, Exchange exchange) {
        for (Header header : stored) {
            if (header.getName().equals("cache-control") || header.getName().equals("expires")) {
                exchange.header(header.getName(), header.getValue());
            }
        }
    }
}
