package io.tarn.gateway.browser;

import io.netty.handler.codec.http.HttpHeaderValidationUtil;
import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.Text;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.gateway.protocol.XmlWriter;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which other sites' pages may make which requests, and what they may see of the replies. */
public record CorsRule(
        @Nullable String id,
        List<String> origins,
        List<String> methods,
        List<String> headers,
        List<String> exposed,
        @Nullable String maxAgeSeconds) {
    private static final int MAX_RULES = 100;
    private static final int MAX_ID_CHARACTERS = 255;
    private static final Set<String> METHODS = Set.of("GET", "PUT", "POST", "DELETE", "HEAD");
    private static final Set<String> ELEMENTS =
            Set.of("ID", "AllowedOrigin", "AllowedMethod", "AllowedHeader", "ExposeHeader", "MaxAgeSeconds");

    public static List<CorsRule> allOf(XmlElement configuration) {
        List<XmlElement> rules = configuration.all("CORSRule");
        if (rules.isEmpty()
                || rules.size() > MAX_RULES
                || rules.size() < configuration.children().size()) {
            throw XmlElement.malformed("it must have 1 to 100 CORSRule elements, and no others");
        }
        return rules.stream().map(CorsRule::of).toList();
    }

    private static CorsRule of(XmlElement xml) {
        for (XmlElement child : xml.children()) {
            if (!ELEMENTS.contains(child.name())) {
                throw XmlElement.malformed("a CORSRule has no " + child.name());
            }
        }
        String maxAge = xml.optional("MaxAgeSeconds");
        CorsRule rule = new CorsRule(
                xml.optional("ID"),
                patterns(xml, "AllowedOrigin"),
                texts(xml, "AllowedMethod"),
                patterns(xml, "AllowedHeader"),
                texts(xml, "ExposeHeader"),
                maxAge == null ? null : maxAge.strip());
        rule.validate();
        return rule;
    }

    private static List<String> texts(XmlElement xml, String name) {
        return xml.all(name).stream().map(child -> child.text().strip()).toList();
    }

    private static List<String> patterns(XmlElement xml, String name) {
        List<String> patterns = texts(xml, name);
        for (String pattern : patterns) {
            if (pattern.indexOf('*') != pattern.lastIndexOf('*')) {
                throw S3Error.InvalidRequest.because(
                        name + " \"" + pattern + "\" can not have more than one wildcard.");
            }
        }
        return patterns;
    }

    private void validate() {
        if (origins.isEmpty() || methods.isEmpty()) {
            throw XmlElement.malformed("a CORSRule needs an AllowedOrigin and an AllowedMethod");
        }
        if (maxAgeSeconds != null
                && (Text.number(maxAgeSeconds) < 0 || Text.number(maxAgeSeconds) > Integer.MAX_VALUE)) {
            throw XmlElement.malformed("MaxAgeSeconds must be a number of seconds");
        }
        if (id != null && id.length() > MAX_ID_CHARACTERS) {
            throw S3Error.InvalidArgument.because("A rule's ID may have at most 255 characters.");
        }
        for (String method : methods) {
            if (!METHODS.contains(method)) {
                throw S3Error.InvalidRequest.because(
                        "AllowedMethod must be GET, PUT, POST, DELETE or HEAD, not \"" + method + "\".");
            }
        }
        for (String name : exposed) {
            boolean ascii = name.chars().allMatch(c -> c < 0x80);
            if (name.isEmpty() || name.contains("*") || !ascii || HttpHeaderValidationUtil.validateToken(name) >= 0) {
                throw S3Error.InvalidRequest.because("ExposeHeader \"" + name + "\" is not one header's name.");
            }
        }
    }

    public void writeTo(XmlWriter xml) {
        xml.start("CORSRule").add("ID", id);
        origins.forEach(origin -> xml.add("AllowedOrigin", origin));
        methods.forEach(method -> xml.add("AllowedMethod", method));
        headers.forEach(header -> xml.add("AllowedHeader", header));
        exposed.forEach(header -> xml.add("ExposeHeader", header));
        xml.add("MaxAgeSeconds", maxAgeSeconds).end();
    }

    /** The asked headers are those that a preflight names. */
    public boolean allows(String origin, String method, List<String> askedHeaders) {
        return methods.contains(method)
                && matchesAny(origins, origin)
                && askedHeaders.stream().allMatch(header -> matchesAny(headers, header));
    }

    /** Neither hosts nor headers' names differ by letter case. */
    private static boolean matchesAny(List<String> patterns, String text) {
        for (String pattern : patterns) {
            int star = pattern.indexOf('*');
            int tail = pattern.length() - star - 1;
            boolean matches = star < 0
                    ? pattern.equalsIgnoreCase(text)
                    : text.length() >= star + tail
                            && text.regionMatches(true, 0, pattern, 0, star)
                            && text.regionMatches(true, text.length() - tail, pattern, star + 1, tail);
            if (matches) {
                return true;
            }
        }
        return false;
    }

    /** Tells the browser that its request is allowed. */
    public void grant(String origin, List<String> askedHeaders, Exchange exchange) {
        boolean anyone = origins.contains("*");
        exchange.header("Access-Control-Allow-Origin", anyone ? "*" : origin);
        exchange.header("Access-Control-Allow-Methods", String.join(", ", methods));
        if (!anyone) {
            exchange.header("Access-Control-Allow-Credentials", "true");
        }
        if (!askedHeaders.isEmpty()) {
            exchange.header(
                    "Access-Control-Allow-Headers",
                    String.join(", ", askedHeaders).toLowerCase(Locale.ROOT));
        }
        if (!exposed.isEmpty()) {
            exchange.header("Access-Control-Expose-Headers", String.join(", ", exposed));
        }
        if (maxAgeSeconds != null) {
            exchange.header("Access-Control-Max-Age", maxAgeSeconds);
        }
    }
}
