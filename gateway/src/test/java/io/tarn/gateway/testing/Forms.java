package io.tarn.gateway.testing;

import java.util.Map;

/** Writes forms as a browser does. Each character stands for one byte. */
public final class Forms {
    public static final String BOUNDARY = "----FormBoundary7MA4YWxk";
    public static final String CONTENT_TYPE = "multipart/form-data; boundary=" + BOUNDARY;

    private Forms() {}

    public static String body(Map<String, String> fields, String filename, String content) {
        StringBuilder body = new StringBuilder();
        fields.forEach((name, value) -> body.append(part("name=\"" + name + "\"", value)));
        return body + part("name=\"file\"; filename=\"" + filename + "\"\r\nContent-Type: text/plain", content)
                + part("name=\"submit\"", "Upload") + "--" + BOUNDARY + "--\r\n";
    }

    private static String part(String head, String content) {
        return "--" + BOUNDARY + "\r\nContent-Disposition: form-data; " + head + "\r\n\r\n" + content + "\r\n";
    }
}
