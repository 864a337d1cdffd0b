package io.tarn.cli;

import io.tarn.cli.client.Units;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Turns the text of settings into values. */
final class Converters {
    private static final Pattern ADDRESS = Pattern.compile("(\\[[\\w:.%]+]|[\\w.-]+):(\\d{1,9})");
    private static final Pattern DOMAIN = Pattern.compile("[\\p{Alnum}][\\p{Alnum}.-]{0,252}(?<![.-])");
    private static final int MAX_PORT = 65_535;

    private Converters() {}

    /** Shows the parser's own reason for a refusal, and no class names. */
    static <T> ITypeConverter<T> explained(Function<String, T> parser) {
        return text -> {
            try {
                return parser.apply(text);
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException("'" + text + "': " + e.getMessage());
            }
        };
    }

    /** Looks no name up. */
    static InetSocketAddress address(String text) {
        Matcher parts = ADDRESS.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException("write HOST:PORT, such as 127.0.0.1:9000, 0.0.0.0:9000 or [::1]:9000");
        }
        int port = Integer.parseInt(parts.group(2));
        if (port > MAX_PORT) {
            throw new IllegalArgumentException("a port is at most " + MAX_PORT);
        }
        return InetSocketAddress.createUnresolved(parts.group(1), port);
    }

    /** No shell has seen a value from a file, or one after {@code =}, so {@code ~} is expanded here. */
    static Path path(String text) {
        if (text.isBlank()) {
            throw new IllegalArgumentException("a path must not be empty");
        }
        boolean inHome = text.equals("~") || text.startsWith("~/");
        return Path.of(inHome ? System.getProperty("user.home") + text.substring(1) : text)
                .toAbsolutePath();
    }

    static final class Interval implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            try {
                return Units.parseInterval(text);
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException(e.getMessage());
            }
        }
    }

    static final class Domain implements ITypeConverter<String> {
        @Override
        public String convert(String text) {
            if (!DOMAIN.matcher(text).matches()) {
                throw new TypeConversionException("'" + text + "': write a bare host name, such as s3.example.org");
            }
            return text;
        }
    }
}
