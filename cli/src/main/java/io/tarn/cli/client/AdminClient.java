package io.tarn.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cli.TextFiles;
import io.tarn.cluster.StoreException;
import io.tarn.gateway.admin.AdminApi;
import io.tarn.gateway.admin.Json;
import io.tarn.gateway.auth.RequestSigner;
import io.tarn.objects.remote.Certificates;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * Calls the admin API. The message of an IOException is one line for the user. No call is repeated, as some must not
 * happen twice. {@link HttpURLConnection} loads in a fraction of the time that the JDK's newer client takes.
 */
public final class AdminClient {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);

    /** Streams speak every second. The slowest single answer is a restore of a folder with millions of changes. */
    private static final Duration SILENCE_TIMEOUT = Duration.ofMinutes(10);

    private static final int MAX_ANSWER_BYTES = 8 << 20;

    private final AwsSettings settings;
    private final Runnable beforeCall;

    AdminClient(AwsSettings settings, Runnable beforeCall) {
        this.beforeCall = beforeCall;
        this.settings = settings;
    }

    public URI endpoint() {
        return settings.endpoint();
    }

    public RequestSigner signer() {
        return settings.signer();
    }

    /** Trusts the certificates that the user named, or else the system's. */
    public SSLSocketFactory tls() throws IOException {
        Path caBundle = settings.caBundle();
        return caBundle == null ? HttpsURLConnection.getDefaultSSLSocketFactory() : trusting(caBundle);
    }

    public Json call(String route, Json request) throws IOException {
        return readWhole(post(route, request));
    }

    /** Opens a long answer, which the caller closes, or gives to {@link Lines#forEach}. */
    public Lines stream(String route, Json request) throws IOException {
        return new Lines(post(route, request));
    }

    private InputStream post(String route, Json request) throws IOException {
        beforeCall.run();
        byte[] body = request.toString().getBytes(UTF_8);
        HttpURLConnection connection = prepare(AdminApi.PATH + route, body);
        try {
            connection.connect();
        } catch (SSLException e) {
            throw new IOException(
                    "no TLS connection to %s (%s): check http or https, and name a private certificate with AWS_CA_BUNDLE"
                            .formatted(endpoint(), e.getMessage()),
                    e);
        } catch (IOException e) {
            throw new IOException(
                    "cannot reach %s (%s): start 'tarn server', or name another with AWS_ENDPOINT_URL"
                            .formatted(endpoint(), e instanceof UnknownHostException ? "unknown host" : e.getMessage()),
                    e);
        }
        int status;
        try {
            connection.getOutputStream().write(body);
            status = connection.getResponseCode();
        } catch (IOException e) {
            throw new IOException(
                    "no answer from %s (%s): check http or https, and whether the command took effect"
                            .formatted(endpoint(), e.getMessage()),
                    e);
        }
        if (!Objects.requireNonNullElse(connection.getContentType(), "").contains("json")) {
            throw new IOException(
                    "%s does not answer as a Tarn server (HTTP %d): check the endpoint".formatted(endpoint(), status));
        }
        if (status != 200) {
            Json error =
                    readWhole(Objects.requireNonNullElse(connection.getErrorStream(), InputStream.nullInputStream()));
            throw refusal(error.put("requestId", connection.getHeaderField("x-amz-request-id")));
        }
        return connection.getInputStream();
    }

    private HttpURLConnection prepare(String path, byte[] body) throws IOException {
        var url = endpoint().resolve(path).toURL();
        HttpURLConnection connection = (HttpURLConnection) url.openConnection(Proxy.NO_PROXY);
        if (connection instanceof HttpsURLConnection secure) {
            secure.setSSLSocketFactory(tls());
        }
        connection.setRequestMethod("POST");
        connection.setDoOutput(true);
        // A streamed body also stops the JDK from sending the request again after a broken connection.
        connection.setFixedLengthStreamingMode(body.length);
        connection.setInstanceFollowRedirects(false);
        connection.setConnectTimeout((int) CONNECT_TIMEOUT.toMillis());
        connection.setReadTimeout((int) SILENCE_TIMEOUT.toMillis());
        connection.setRequestProperty("content-type", "application/json");
        String host =
                url.getHost() + (url.getPort() < 0 || url.getPort() == url.getDefaultPort() ? "" : ":" + url.getPort());
        settings.signer().headers("POST", host, path, body, Instant.now()).forEach(connection::setRequestProperty);
        return connection;
    }

    private static SSLSocketFactory trusting(Path bundle) throws IOException {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, Certificates.trusting(TextFiles.text(bundle)), null);
            return context.getSocketFactory();
        } catch (GeneralSecurityException | StoreException e) {
            throw new IOException(bundle + " is not a file of PEM certificates", e);
        }
    }

    private static Json readWhole(InputStream answer) throws IOException {
        try (answer) {
            return Json.parse(new String(answer.readNBytes(MAX_ANSWER_BYTES), UTF_8));
        } catch (Json.Malformed e) {
            throw cutShort(e);
        }
    }

    static IOException cutShort(@Nullable Exception cause) {
        return new IOException("the server's answer broke off before its end: run the command again", cause);
    }

    static IOException refusal(Json error) {
        String message = error.text("message", error.toString());
        String advice = switch (error.text("code", "")) {
            case "InvalidAccessKeyId", "SignatureDoesNotMatch" ->
                " Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or the profile.";
            case "ExpiredToken" -> " Assume the role again, or unset AWS_SESSION_TOKEN to use other keys.";
            case "RequestTimeTooSkewed" -> " Set this machine's clock.";
            case "NoSuchBucket" -> " 'aws s3 ls' lists the buckets, and 'tarn snapshot list' the snapshots.";
            case "NoSuchCache" -> " Name a cache endpoint with --endpoint-url, or start it with --cache-listen.";
            case "AccessDenied" ->
                message.contains("not authorized") ? " Use other keys, or have that action added to your policy." : "";
            case "ServiceUnavailable", "InsufficientStorage" -> " 'tarn status' shows what is wrong.";
            case "InternalError" ->
                " The server's log has the cause"
                        + (error.has("requestId") ? ", under " + error.text("requestId") + "." : ".");
            default -> "";
        };
        return new IOException(message + advice);
    }
}
