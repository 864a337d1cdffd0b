package io.tarn.gateway.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.protocol.Digests;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Request;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The console's files, which anyone may have. The page signs its own calls to the S3, IAM and admin APIs. */
public final class ConsoleFiles {
    private static final String ROOT = "/_tarn/console";
    /** Where WebJars and mvnpm's jars keep a library: under its name and version. */
    private static final String LIBRARY = "(?:webjars|_static)/[\\w-]+/\\d[\\d.]*/(?:\\w+/)*";

    private static final Pattern FILE = Pattern.compile("(?:pages/|(" + LIBRARY + "))?\\w[\\w.-]*\\.(js|css|svg)");
    private static final Map<String, String> TYPES =
            Map.of("js", "text/javascript; charset=utf-8", "css", "text/css; charset=utf-8", "svg", "image/svg+xml");

    /** Scripts and styles need the nonce, because 'self' would include every uploaded object. */
    private static final String POLICY = "default-src 'none'; script-src 'nonce-NONCE'; style-src 'nonce-NONCE';"
            + " connect-src 'self'; img-src 'self'; media-src 'self'; base-uri 'none'; form-action 'none';"
            + " frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types xml";

    private ConsoleFiles() {}

    /** Also claims a browser's visit to the bare endpoint, which as an unsigned ListBuckets could only be refused. */
    public static boolean owns(S3Request request) {
        if (request.bucket().isEmpty()) {
            return request.method().equals("GET")
                    && request.query().isEmpty()
                    && request.header("authorization") == null
                    && String.valueOf(request.header("accept")).startsWith("text/html,application/xhtml+xml");
        }
        return request.ownPath().equals(ROOT) || request.ownPath().startsWith(ROOT + "/");
    }

    public static void serve(S3Request request, Exchange exchange) {
        if (!request.method().equals("GET") && !request.method().equals("HEAD")) {
            throw S3Error.MethodNotAllowed.because("The console's files can only be read.");
        }
        if (!request.rawPath().startsWith(ROOT + "/")) {
            exchange.header("Location", ROOT + "/");
            exchange.reply(302);
            return;
        }
        exchange.header("X-Content-Type-Options", "nosniff");
        String name = request.path().substring(ROOT.length() + 1);
        if (name.isEmpty()) {
            servePage(exchange);
        } else {
            serveFile(name, request, exchange);
        }
    }

    private static void servePage(Exchange exchange) {
        String nonce = UUID.randomUUID().toString();
        exchange.header("Content-Security-Policy", POLICY.replace("NONCE", nonce));
        exchange.header("Cross-Origin-Opener-Policy", "same-origin");
        exchange.header("Referrer-Policy", "no-referrer");
        exchange.header("Cache-Control", "no-store");
        String page = new String(read("index.html"), UTF_8).replace("NONCE", nonce);
        exchange.reply(200, "text/html; charset=utf-8", UTF_8.encode(page));
    }

    private static void serveFile(String name, S3Request request, Exchange exchange) {
        Matcher file = FILE.matcher(name);
        if (name.length() > 100 || !file.matches()) {
            throw S3Error.NoSuchKey.because("The console has no such file.");
        }
        boolean library = file.group(1) != null;
        byte[] content = read(library ? "/META-INF/resources/" + name : name);
        String etag = '"' + Digests.sha256Hex(content) + '"';
        exchange.header("ETag", etag);
        exchange.header("Cache-Control", library ? "max-age=31536000, immutable" : "no-cache");
        if (etag.equals(request.header("if-none-match"))) {
            exchange.reply(304);
        } else {
            exchange.reply(200, TYPES.getOrDefault(file.group(2), ""), ByteBuffer.wrap(content));
        }
    }

    private static byte[] read(String path) {
        try (InputStream in = ConsoleFiles.class.getResourceAsStream(path)) {
            if (in == null) {
                throw S3Error.NoSuchKey.because("The console has no such file.");
            }
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
