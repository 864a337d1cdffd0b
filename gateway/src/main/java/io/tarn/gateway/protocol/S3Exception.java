package io.tarn.gateway.protocol;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A refusal to send to the client. It is an answer rather than a fault, so it has no stack trace. */
public final class S3Exception extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final S3Error error;
    private final String reason;
    private final LinkedHashMap<String, String> details = new LinkedHashMap<>();
    private final LinkedHashMap<String, String> headers = new LinkedHashMap<>();

    S3Exception(S3Error error, String reason) {
        super(error + ": " + reason, null, false, false);
        this.error = error;
        this.reason = reason;
    }

    public static S3Exception notImplemented(String feature) {
        return S3Error.NotImplemented.because("Tarn does not implement " + feature + ".");
    }

    public S3Error error() {
        return error;
    }

    public String reason() {
        return reason;
    }

    /** Adds an element to the error document. */
    public S3Exception with(String element, Object value) {
        details.put(element, value.toString());
        return this;
    }

    public @Nullable String detail(String element) {
        return details.get(element);
    }

    /** Adds a header to the reply. */
    public S3Exception withHeader(String name, String value) {
        headers.put(name, value);
        return this;
    }

    public Map<String, String> headers() {
        return headers;
    }

    /** Writes the code and the message. */
    public XmlWriter writeTo(XmlWriter xml) {
        return xml.add("Code", error.name()).add("Message", parseable(reason));
    }

    /** The error document. It has no namespace, because botocore would not recognise it with one. */
    public XmlWriter toXml(String resource, String requestId) {
        XmlWriter xml = writeTo(XmlWriter.withoutNamespace("Error"));
        for (Map.Entry<String, String> detail : details.entrySet()) {
            xml.add(detail.getKey(), parseable(detail.getValue()));
        }
        return xml.add("Resource", parseable(resource)).add("RequestId", requestId);
    }

    /** A client's own text must not stop its XML parser from reading the error about it. */
    private static String parseable(String text) {
        char[] chars = text.toCharArray();
        for (int i = 0; i < chars.length; i++) {
            if ((chars[i] < ' ' && chars[i] != '\n') || chars[i] >= 0xfffe) {
                chars[i] = '?';
            }
        }
        return new String(chars);
    }
}
