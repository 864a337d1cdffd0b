package io.tarn.gateway.s3;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.gateway.auth.Authenticator;
import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.browser.Form;
import io.tarn.gateway.browser.FormFile;
import io.tarn.gateway.browser.FormPolicy;
import io.tarn.gateway.payload.ChecksumAlgorithm;
import io.tarn.gateway.payload.Payload;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.Text;
import io.tarn.gateway.protocol.UriCodec;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.ObjectText;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Uploads from a browser's form. Once its policy is met, a form is its signer's PutObject with fields for headers. */
record PostUploads(ObjectStore store, Authenticator authenticator) {
    private static final Set<String> SIGNING_FIELDS =
            Set.of("x-amz-algorithm", "x-amz-credential", "x-amz-date", "x-amz-signature", "x-amz-security-token");

    private static final List<String> HEADER_PREFIXES = List.of(
            "x-amz-acl",
            "x-amz-checksum-",
            "x-amz-grant-",
            "x-amz-meta-",
            "x-amz-object-lock-",
            "x-amz-server-side-encryption",
            "x-amz-storage-class",
            "x-amz-tagging");

    void postObject(Call call) {
        Form form = new Form(call.request().header("content-type"), call.exchange()::read);
        Map<String, String> fields = form.fields();
        String key = fields.getOrDefault("key", "");
        if (key.isEmpty()) {
            throw S3Error.InvalidArgument.because("Bucket POST must contain a field named 'key', before the file.");
        }
        Caller signer = authenticator.authenticateForm(fields::get);
        FormFile file = checkPolicy(call.bucket(), form, signer);
        Call put = call.asPutObject(signer, key, headersOf(fields));
        Payload payload = new Payload(put.request(), signer, file, ChecksumAlgorithm.inHeaders(put.request()));
        String algorithm = fields.get(Checksums.ALGORITHM_HEADER);
        if (algorithm != null && ChecksumAlgorithm.named(algorithm) != payload.claimedAlgorithm()) {
            throw S3Error.InvalidRequest.because(Checksums.ALGORITHM_HEADER + " needs the field with that checksum.");
        }
        long bodyBytes = Text.number(Objects.requireNonNullElse(call.request().header("content-length"), ""));
        long mostBytes = bodyBytes < 0 ? file.mostBytes() : Math.min(file.mostBytes(), form.bytesLeftOf(bodyBytes));
        StoredObject stored = new ObjectWrites(store)
                .write(put, payload, 0, target -> store.staging().stageUpTo(target, payload, mostBytes));
        reply(put, fields, ETags.of(stored));
    }

    private static FormFile checkPolicy(String bucket, Form form, Caller signer) {
        String text = form.fields().get("policy");
        if (signer.isAnonymous() != (text == null)) {
            throw S3Error.InvalidArgument.because("A form has both a policy and a signature, or neither.");
        }
        if (text == null) {
            return new FormFile(form, 0, Payload.MAX_UPLOAD_BYTES);
        }
        FormPolicy policy = FormPolicy.parse(text);
        policy.check(bucket, form.fields(), Instant.now());
        return new FormFile(form, policy.leastBytes(), Math.min(policy.mostBytes(), Payload.MAX_UPLOAD_BYTES));
    }

    private static Map<String, String> headersOf(Map<String, String> fields) {
        Map<String, String> headers = new HashMap<>();
        fields.forEach((name, value) -> {
            if (ObjectText.CONTENT_HEADERS.contains(name) || name.equals("content-md5")) {
                if (value.chars().anyMatch(c -> c < ' ' || c == 0x7f)) {
                    throw S3Error.InvalidArgument.because("The field " + name + " must not hold control characters.");
                }
                headers.put(name, new String(value.trim().getBytes(UTF_8), ISO_8859_1));
            } else if (HEADER_PREFIXES.stream().anyMatch(name::startsWith)) {
                headers.put(name, value);
            } else if (name.startsWith("x-amz-") && !SIGNING_FIELDS.contains(name)) {
                throw S3Exception.notImplemented("the form field " + name);
            }
        });
        // These win over their x-amz- forms.
        if (fields.containsKey("acl")) {
            headers.put("x-amz-acl", fields.get("acl"));
        }
        String tagging = fields.getOrDefault("tagging", "");
        if (!tagging.isEmpty()) {
            headers.put("x-amz-tagging", tagsAsHeader(tagging));
        }
        return headers;
    }

    private static String tagsAsHeader(String xml) {
        List<XmlElement> tags = TagOperations.tagElements(XmlElement.parse(xml.getBytes(UTF_8), "Tagging"));
        return Tagging.ofElements(tags, Tagging.MOST_ON_OBJECT).stream()
                .map(tag -> UriCodec.encodeComponent(tag.getKey()) + "=" + UriCodec.encodeComponent(tag.getValue()))
                .collect(Collectors.joining("&"));
    }

    private static void reply(Call put, Map<String, String> fields, String etag) {
        URI redirect = webAddress(fields.getOrDefault("success_action_redirect", fields.getOrDefault("redirect", "")));
        if (redirect != null) {
            String query = "bucket=%s&key=%s&etag=%s"
                    .formatted(put.bucket(), UriCodec.encodeComponent(put.key()), UriCodec.encodeComponent(etag));
            String[] halves = redirect.toASCIIString().split("#", 2);
            String fragment = halves.length == 1 ? "" : "#" + halves[1];
            put.exchange()
                    .header("Location", halves[0] + (redirect.getRawQuery() == null ? "?" : "&") + query + fragment);
            put.exchange().reply(303);
            return;
        }
        S3Request request = put.request();
        String location = put.exchange().origin()
                + (request.isVirtualHosted() ? "/" : "/" + put.bucket() + "/")
                + UriCodec.encodePath(put.key());
        put.exchange().header("Location", location);
        switch (fields.getOrDefault("success_action_status", "")) {
            case "200" -> put.exchange().reply(200);
            case "201" ->
                new XmlWriter("PostResponse", "")
                        .add("Location", location)
                        .add("Bucket", put.bucket())
                        .add("Key", put.key())
                        .add("ETag", etag)
                        .send(put.exchange(), 201);
            default -> put.exchange().reply(204);
        }
    }

    /** As on AWS, a redirect that is no web address is passed over. */
    private static @Nullable URI webAddress(String text) {
        try {
            URI address = new URI(text);
            boolean web = "http".equalsIgnoreCase(address.getScheme()) || "https".equalsIgnoreCase(address.getScheme());
            return web && address.getRawAuthority() != null ? address : null;
        } catch (URISyntaxException _) {
            return null;
        }
    }
}
