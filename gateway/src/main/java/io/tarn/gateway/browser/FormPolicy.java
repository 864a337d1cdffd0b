package io.tarn.gateway.browser;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.Text;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What the signer of a form allows it to hold, and until when. */
public final class FormPolicy {
    private static final Set<String> NEED_NO_CONDITION =
            Set.of("policy", "x-amz-signature", "signature", "awsaccesskeyid");

    // AWS's own examples have trailing commas, and it lets '$' be escaped.
    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .enable(JsonReadFeature.ALLOW_TRAILING_COMMA)
            .enable(JsonReadFeature.ALLOW_BACKSLASH_ESCAPING_ANY_CHARACTER)
            .build();

    private record Condition(String field, boolean exact, String value) {
        boolean holdsFor(String given) {
            if (exact) {
                return given.equals(value);
            }
            // A browser takes the last type of a list, so each must pass.
            return field.equals("content-type")
                    ? Arrays.stream(given.split(",", -1))
                            .allMatch(type -> type.strip().startsWith(value))
                    : given.startsWith(value);
        }
    }

    private final List<Condition> conditions = new ArrayList<>();
    private @Nullable Instant expiration;
    private long leastBytes;
    private long mostBytes = Long.MAX_VALUE;

    private FormPolicy() {}

    public static FormPolicy parse(String base64) {
        FormPolicy policy = new FormPolicy();
        try (JsonParser parser = JSON.createParser(decode(base64))) {
            policy.read(parser);
        } catch (JsonProcessingException e) {
            throw invalid("it is not JSON");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return policy;
    }

    private static String decode(String base64) {
        try {
            return new String(Base64.getMimeDecoder().decode(base64), UTF_8).replace("\uFEFF", "");
        } catch (IllegalArgumentException _) {
            throw invalid("it is not Base64");
        }
    }

    private void read(JsonParser parser) throws IOException {
        boolean hasConditions = false;
        expect(parser.nextToken() == JsonToken.START_OBJECT, "it must be a JSON object");
        while (parser.nextToken() == JsonToken.FIELD_NAME) {
            String name = parser.currentName();
            parser.nextToken();
            switch (name) {
                case "expiration" -> expiration = time(scalar(parser));
                case "conditions" -> {
                    hasConditions = true;
                    readConditions(parser);
                }
                default -> throw invalid("'" + name + "' is neither 'expiration' nor 'conditions'");
            }
        }
        expect(parser.nextToken() == null, "it must be one JSON object");
        expect(expiration != null && hasConditions, "it needs 'expiration' and 'conditions'");
    }

    private static Instant time(String text) {
        try {
            return Instant.parse(text);
        } catch (DateTimeParseException _) {
            throw invalid("'expiration' must be a time such as 2030-01-31T12:00:00Z");
        }
    }

    private void readConditions(JsonParser parser) throws IOException {
        expect(parser.currentToken() == JsonToken.START_ARRAY, "'conditions' must be a list");
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            if (parser.currentToken() == JsonToken.START_OBJECT) {
                expect(parser.nextToken() == JsonToken.FIELD_NAME, "a condition is empty");
                do {
                    String field = parser.currentName();
                    parser.nextToken();
                    add(List.of("eq", "$" + field, scalar(parser)));
                } while (parser.nextToken() == JsonToken.FIELD_NAME);
            } else {
                expect(parser.currentToken() == JsonToken.START_ARRAY, "a condition must be an object or a list");
                List<String> words = new ArrayList<>();
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    words.add(scalar(parser));
                }
                add(words);
            }
        }
    }

    private void add(List<String> words) {
        expect(words.size() == 3, "a condition that is a list has three items");
        String operator = words.getFirst().toLowerCase(Locale.ROOT);
        switch (operator) {
            case "eq", "starts-with" -> {
                expect(words.get(1).startsWith("$"), "the field in a condition starts with '$'");
                String field = words.get(1).substring(1).toLowerCase(Locale.ROOT);
                conditions.add(new Condition(field, operator.equals("eq"), words.get(2)));
            }
            case "content-length-range" -> {
                long least = Text.number(words.get(1));
                long most = Text.number(words.get(2));
                expect(least >= 0 && most >= 0, "content-length-range takes two numbers of bytes");
                leastBytes = Math.max(leastBytes, least);
                mostBytes = Math.min(mostBytes, most);
            }
            default -> throw invalid("'" + operator + "' is not eq, starts-with or content-length-range");
        }
    }

    private static String scalar(JsonParser parser) throws IOException {
        JsonToken token = parser.currentToken();
        expect(token.isScalarValue() && token != JsonToken.VALUE_NULL, "a value must be a string or a number");
        return parser.getText();
    }

    private static void expect(boolean holds, String otherwise) {
        if (!holds) {
            throw invalid(otherwise);
        }
    }

    private static S3Exception invalid(String why) {
        return S3Error.InvalidPolicyDocument.because("Invalid Policy: " + why + ".");
    }

    /** Refuses a form that breaks a condition, or has a field that none is about. A missing field counts as empty. */
    public void check(String bucket, Map<String, String> formFields, Instant now) {
        if (now.isAfter(expiration)) {
            throw denied("Policy expired.");
        }
        Map<String, String> fields = new HashMap<>(formFields);
        fields.put("bucket", bucket);
        for (Condition condition : conditions) {
            if (!condition.holdsFor(fields.getOrDefault(condition.field(), ""))) {
                throw denied("Policy Condition failed for the field " + condition.field() + ".");
            }
        }
        Set<String> covered = conditions.stream().map(Condition::field).collect(Collectors.toSet());
        for (String name : fields.keySet()) {
            if (!covered.contains(name) && !NEED_NO_CONDITION.contains(name) && !name.startsWith("x-ignore-")) {
                throw denied("Extra input fields: " + name);
            }
        }
    }

    private static S3Exception denied(String why) {
        return S3Error.AccessDenied.because("Invalid according to Policy: " + why);
    }

    public long leastBytes() {
        return leastBytes;
    }

    public long mostBytes() {
        return mostBytes;
    }
}
