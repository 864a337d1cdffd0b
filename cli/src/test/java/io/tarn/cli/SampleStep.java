package io.tarn.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;
import software.amazon.awssdk.identity.spi.AwsCredentialsIdentity;

/**
 * A request to a sample store and its right answer: a line such as {@code GET /bucket/key}, and indented clauses.
 *
 * <pre>
 * as USER             status CODE
 * send NAME: VALUE    header NAME: VALUE
 * body TEXT           has TEXT, sha256 HEX, keys KEY...    of the answer's body
 * </pre>
 */
record SampleStep(String text) {
    private static final Pattern KEY = Pattern.compile("<Key>(.*?)</Key>");

    static List<SampleStep> parseAll(String text) {
        return Arrays.stream(text.strip().split("\n\n", -1))
                .map(SampleStep::new)
                .toList();
    }

    Optional<String> user() {
        return clauses("as").stream().findFirst();
    }

    void check(HttpClient client, String endpoint, AwsCredentialsIdentity keys)
            throws IOException, InterruptedException, NoSuchAlgorithmException {
        HttpResponse<byte[]> reply = client.send(signed(endpoint, keys), HttpResponse.BodyHandlers.ofByteArray());
        String body = new String(reply.body(), UTF_8);
        String context = text + "\nwas answered with " + body.substring(0, Math.min(body.length(), 1000));
        for (String line : text.lines().skip(1).toList()) {
            String[] clause = line.strip().split(" ", 2);
            String wanted = clause[1];
            String got = switch (clause[0]) {
                case "as", "send", "body" -> wanted;
                case "status" -> Integer.toString(reply.statusCode());
                case "has" -> body.contains(wanted) ? wanted : "nothing like it";
                case "sha256" ->
                    HexFormat.of()
                            .formatHex(MessageDigest.getInstance("SHA-256").digest(reply.body()));
                case "keys" ->
                    String.join(
                            " ",
                            KEY.matcher(body).results().map(key -> key.group(1)).toList());
                case "header" -> {
                    String name = wanted.split(": ", 2)[0];
                    yield name + ": " + String.join(", ", reply.headers().allValues(name));
                }
                default -> throw new IllegalArgumentException("unknown clause: " + line);
            };
            assertThat(got).as("%s", context).isEqualTo(wanted);
        }
    }

    private HttpRequest signed(String endpoint, AwsCredentialsIdentity keys) {
        String[] line = text.lines().findFirst().orElseThrow().split(" ", 2);
        URI uri = URI.create(endpoint + line[1]);
        String body = String.join("", clauses("body"));
        SdkHttpRequest.Builder unsigned = SdkHttpRequest.builder().uri(uri).method(SdkHttpMethod.fromValue(line[0]));
        clauses("send").stream()
                .map(header -> header.split(": ", 2))
                .forEach(header -> unsigned.putHeader(header[0], header[1]));
        HttpRequest.Builder request =
                HttpRequest.newBuilder(uri).method(line[0], HttpRequest.BodyPublishers.ofString(body));
        AwsV4HttpSigner.create()
                .sign(sign -> sign.identity(keys)
                        .request(unsigned.build())
                        .payload(ContentStreamProvider.fromUtf8String(body))
                        .putProperty(AwsV4HttpSigner.SERVICE_SIGNING_NAME, line[1].equals("/") ? "iam" : "s3")
                        .putProperty(AwsV4HttpSigner.REGION_NAME, "us-east-1")
                        .putProperty(AwsV4HttpSigner.DOUBLE_URL_ENCODE, false))
                .request()
                .forEachHeader((name, values) -> {
                    // The client insists on writing that one itself.
                    if (!name.equalsIgnoreCase("host")) {
                        request.header(name, values.getFirst());
                    }
                });
        return request.build();
    }

    private List<String> clauses(String word) {
        String start = "  " + word + " ";
        return text.lines()
                .filter(line -> line.startsWith(start))
                .map(line -> line.substring(start.length()))
                .toList();
    }
}
