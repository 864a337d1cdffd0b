package io.tarn.cli;

import io.tarn.cluster.DurableFiles;
import io.tarn.gateway.auth.Credentials;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.SharedSecret;
import io.tarn.objects.Site;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The root user's keys.
 *
 * @param shellLine gives the keys to an AWS client. It does not hold the secret, as it ends up in logs
 */
record RootKeys(Credentials credentials, String shellLine) {
    private static final String ACCESS_VARIABLE = "TARN_ROOT_ACCESS_KEY";
    private static final String SECRET_VARIABLE = "TARN_ROOT_SECRET_KEY";
    private static final int SHORTEST_SECRET = 8;

    private static final String FILE_NAME = "root-keys.sh";
    private static final String HEADER = "# Tarn root keys, format ";
    private static final String FORMAT = "1";

    static Optional<RootKeys> fromEnvironment(Map<String, String> environment) {
        String access = environment.getOrDefault(ACCESS_VARIABLE, "");
        String secret = environment.getOrDefault(SECRET_VARIABLE, "");
        if (access.isEmpty() && secret.isEmpty()) {
            return Optional.empty();
        }
        if (access.isEmpty() || secret.isEmpty()) {
            throw new IllegalArgumentException(
                    "set both " + ACCESS_VARIABLE + " and " + SECRET_VARIABLE + ", or neither");
        }
        return Optional.of(new RootKeys(
                checked(access, secret, ACCESS_VARIABLE + " and " + SECRET_VARIABLE),
                "export AWS_ACCESS_KEY_ID=%s AWS_SECRET_ACCESS_KEY=\"$%s\""
                        .formatted(Terminal.shellWord(access), SECRET_VARIABLE)));
    }

    /**
     * The keys in a data folder, or else new ones. The store keeps a copy, encrypted, so that the nodes of a cluster all
     * get the same. Each data folder gets the file.
     */
    static RootKeys of(ObjectStore store, Site site) throws IOException {
        SharedSecret copy = store.sharedSecret("root keys");
        return inFolders(site.dirs(), site.isAlone() ? copy::set : copy::getOrSet);
    }

    /** @param agree takes the text that these folders propose, and gives the one to use */
    static RootKeys inFolders(List<Path> dirs, UnaryOperator<String> agree) throws IOException {
        List<Path> files = dirs.stream().map(dir -> dir.resolve(FILE_NAME)).toList();
        Path found = files.stream().filter(Files::exists).findFirst().orElse(null);
        String own = textOf(found == null ? random() : read(found).credentials());
        String text = agree.apply(own);
        IOException failure = null;
        for (Path file : files) {
            try {
                if (Files.notExists(file) || !text.equals(own)) {
                    DurableFiles.createDirectories(Objects.requireNonNull(file.getParent()));
                    DurableFiles.write(file, text.getBytes(StandardCharsets.US_ASCII));
                }
                found = Objects.requireNonNullElse(found, file);
            } catch (IOException e) {
                failure = e; // one of several disks may be dead
            }
        }
        if (found == null) {
            throw Objects.requireNonNull(failure);
        }
        return read(found);
    }

    private static RootKeys read(Path file) throws IOException {
        List<String> lines = TextFiles.lines(file);
        String format = field(lines, Pattern.quote(HEADER), file);
        if (!format.equals(FORMAT)) {
            throw new IOException("%s has format %s, but this release reads format %s".formatted(file, format, FORMAT));
        }
        String access = field(lines, "export AWS_ACCESS_KEY_ID=", file);
        String secret = field(lines, "export AWS_SECRET_ACCESS_KEY=", file);
        return new RootKeys(checked(access, secret, file.toString()), ". " + Terminal.shellWord(file.toString()));
    }

    private static Credentials random() {
        return new Credentials("TARN" + randomHex(8), randomHex(20));
    }

    private static String textOf(Credentials keys) {
        return """
                %s%s
                export AWS_ACCESS_KEY_ID=%s
                export AWS_SECRET_ACCESS_KEY=%s
                unset AWS_SESSION_TOKEN
                """.formatted(HEADER, FORMAT, keys.accessKey(), keys.secretKey());
    }

    private static String randomHex(int byteCount) {
        byte[] bytes = new byte[byteCount];
        new SecureRandom().nextBytes(bytes);
        return HexFormat.of().withUpperCase().formatHex(bytes);
    }

    /** Takes only values that a shell reads the same way. */
    private static String field(List<String> lines, String prefix, Path file) throws IOException {
        Pattern line = Pattern.compile(prefix + "([\\w/+=.-]+)");
        return lines.reversed().stream()
                .map(line::matcher)
                .filter(Matcher::matches)
                .map(found -> found.group(1))
                .findFirst()
                .orElseThrow(() -> new IOException(file + " is damaged: delete it, and the next start makes new keys"));
    }

    private static Credentials checked(String access, String secret, String origin) {
        if (secret.length() < SHORTEST_SECRET) {
            throw new IllegalArgumentException(
                    origin + ": a secret key has at least " + SHORTEST_SECRET + " characters");
        }
        try {
            return new Credentials(access, secret);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(origin + ": " + e.getMessage(), e);
        }
    }
}
