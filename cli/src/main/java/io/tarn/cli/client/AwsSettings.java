package io.tarn.cli.client;

import io.tarn.cli.Terminal;
import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.auth.RequestSigner;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The server and keys, found in the AWS CLI's order: flags, then variables, then the profile. It reads two files and
 * nothing else: no cloud's metadata service is asked, and no program is run.
 */
record AwsSettings(
        URI endpoint, RequestSigner signer, @Nullable Path caBundle) {
    private static final String DEFAULT_ENDPOINT = "http://127.0.0.1:9000";

    /** Amazon's S3 and the clouds' metadata services. Other names under amazonaws.com may well be a Tarn's. */
    private static final Pattern NEVER_TARN = Pattern.compile(
            "((.*\\.)?s3([.-].*)?\\.amazonaws\\.com(\\.cn)?|169\\.254\\.\\d+\\.\\d+|\\[fd00:ec2:.*|metadata\\.google\\.internal)\\.?",
            Pattern.CASE_INSENSITIVE);

    /** The three flags, each null unless it was given. */
    record Flags(
            @Nullable String endpointUrl,
            @Nullable String profile,
            @Nullable String caBundle) {}

    static AwsSettings find(Flags flags, Map<String, String> environment) throws IOException {
        Map<String, String> variables = new HashMap<>(environment);
        variables.replaceAll((_, value) -> value.strip());
        variables.values().removeIf(String::isEmpty);
        AwsFile config = AwsFile.read(path(variables.getOrDefault("AWS_CONFIG_FILE", "~/.aws/config"), variables));
        Map<String, String> profile = profile(
                first(flags.profile(), variables.get("AWS_PROFILE"), variables.get("AWS_DEFAULT_PROFILE")),
                config,
                AwsFile.read(
                        path(variables.getOrDefault("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials"), variables)));
        String endpoint = first(
                flags.endpointUrl(),
                variables.get("AWS_ENDPOINT_URL_S3"),
                variables.get("AWS_ENDPOINT_URL"),
                config.section("services " + profile.getOrDefault("services", ""))
                        .get("s3.endpoint_url"),
                profile.get("endpoint_url"));
        String caBundle = first(flags.caBundle(), variables.get("AWS_CA_BUNDLE"), profile.get("ca_bundle"));
        // As in the AWS CLI, --profile wins over the keys in variables, and AWS_PROFILE does not.
        boolean inVariables = flags.profile() == null && variables.containsKey("AWS_ACCESS_KEY_ID");
        return new AwsSettings(
                endpoint(endpoint == null ? DEFAULT_ENDPOINT : endpoint),
                inVariables ? signer(variables::get) : signer(name -> profile.get(name.toLowerCase(Locale.ROOT))),
                caBundle == null ? null : path(caBundle, variables));
    }

    private static Map<String, String> profile(@Nullable String chosen, AwsFile config, AwsFile credentials) {
        String name = chosen == null ? "default" : chosen;
        String inConfig = name.equals("default") && config.has(name) ? name : "profile " + name;
        if (chosen != null && !config.has(inConfig) && !credentials.has(name)) {
            throw new IllegalArgumentException("there is no profile '" + name
                    + "': make it with 'aws configure --profile " + Terminal.shellWord(name) + "'");
        }
        Map<String, String> settings = config.section(inConfig);
        settings.putAll(credentials.section(name));
        return settings;
    }

    private static RequestSigner signer(Function<String, @Nullable String> setting) {
        String accessKey = setting.apply("AWS_ACCESS_KEY_ID");
        String secretKey = setting.apply("AWS_SECRET_ACCESS_KEY");
        if (accessKey == null || secretKey == null) {
            throw new IllegalArgumentException(
                    "found no keys: set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or use a profile that holds both."
                            + " Beside a server, '. tarn-data/root-keys.sh' sets them");
        }
        return new RequestSigner(new Credentials(accessKey, secretKey), setting.apply("AWS_SESSION_TOKEN"));
    }

    static URI endpoint(String url) {
        String advice = "the endpoint '" + url + "' is not a server's address: write one like " + DEFAULT_ENDPOINT;
        URI uri;
        try {
            uri = new URI(url);
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException(advice, e);
        }
        if (uri.getHost() == null || uri.getPort() > 65_535 || !url.matches("(?i)https?://[^/?#@]+/?")) {
            throw new IllegalArgumentException(advice);
        }
        if (NEVER_TARN.matcher(uri.getHost()).matches()) {
            throw new IllegalArgumentException(uri.getHost() + " is not a Tarn server: name one with --endpoint-url");
        }
        return uri;
    }

    private static Path path(String text, Map<String, String> variables) {
        String home = variables.getOrDefault("HOME", System.getProperty("user.home"));
        return Path.of(text.startsWith("~/") ? home + text.substring(1) : text);
    }

    private static @Nullable String first(@Nullable String... candidates) {
        for (String candidate : candidates) {
            if (candidate != null) {
                return candidate;
            }
        }
        return null;
    }
}
