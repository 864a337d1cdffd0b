package io.tarn.gateway.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A JSON object, for both ends of the admin API. Reading converts nothing: a field of the wrong type is an error. It
 * stands on Jackson's parser alone, because a command would spend longer loading a data binder than doing its work.
 */
public final class Json {
    /** The text is not a JSON object, or a field is missing or of the wrong type. */
    public static final class Malformed extends IllegalStateException {
        private static final long serialVersionUID = 1;

        Malformed(String message) {
            super(message);
        }
    }

    private static final JsonFactory FACTORY = JsonFactory.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            // So that no user's text can act on the terminal that shows it.
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(16)
                    .maxTokenCount(100_000)
                    .build())
            .build();

    private final Map<String, Object> fields = new LinkedHashMap<>();

    /** A line of a streamed answer. */
    public static Json line(String type) {
        return new Json().put("type", type);
    }

    /** Takes numbers, booleans, objects and lists as they are, and anything else as its text. Null sets nothing. */
    public Json put(String name, @Nullable Object value) {
        if (value != null) {
            fields.put(name, value);
        }
        return this;
    }

    public Json putAll(Json other) {
        fields.putAll(other.fields);
        return this;
    }

    public Set<String> names() {
        return Collections.unmodifiableSet(fields.keySet());
    }

    public boolean has(String name) {
        return fields.containsKey(name);
    }

    @Nullable
    Object value(String name) {
        return fields.get(name);
    }

    /** A copy in which longer texts are cut and end in "...", and longer lists are cut. */
    public Json shortened(int mostChars, int mostItems) {
        Json copy = new Json();
        fields.forEach((name, value) -> copy.put(name, shortened(value, mostChars, mostItems)));
        return copy;
    }

    private static @Nullable Object shortened(@Nullable Object value, int mostChars, int mostItems) {
        return switch (value) {
            case String text
            when text.length() > mostChars ->
                text.substring(0, mostChars - (Character.isLowSurrogate(text.charAt(mostChars)) ? 1 : 0)) + "...";
            case Json json -> json.shortened(mostChars, mostItems);
            case List<?> items ->
                items.stream()
                        .limit(mostItems)
                        .<@Nullable Object>map(item -> shortened(item, mostChars, mostItems))
                        .toList();
            case null, default -> value;
        };
    }

    /** What kind of line this is. */
    public String type() {
        return text("type");
    }

    public String text(String name) {
        return as(String.class, fields.get(name), name, "a string");
    }

    public String text(String name, String ifAbsent) {
        return has(name) ? text(name) : ifAbsent;
    }

    public long number(String name) {
        return fields.get(name) instanceof Integer small
                ? small
                : as(Long.class, fields.get(name), name, "a whole number");
    }

    /** False if it is absent. */
    public boolean flag(String name) {
        return has(name) && as(Boolean.class, fields.get(name), name, "true or false");
    }

    public Json object(String name) {
        return as(Json.class, fields.get(name), name, "an object");
    }

    public List<Json> objects(String name) {
        List<?> items = as(List.class, fields.get(name), name, "a list");
        return items.stream()
                .map(item -> as(Json.class, item, name, "a list of objects"))
                .toList();
    }

    public List<String> texts(String name) {
        List<?> items = as(List.class, fields.get(name), name, "a list");
        return items.stream()
                .map(item -> as(String.class, item, name, "a list of strings"))
                .toList();
    }

    private static <T> T as(Class<T> type, @Nullable Object value, String name, String kind) {
        if (!type.isInstance(value)) {
            throw new Malformed("The field '" + name + (value == null ? "' is missing." : "' must be " + kind + "."));
        }
        return type.cast(value);
    }

    /** A field that is null counts as absent. */
    public static Json parse(String text) {
        try (JsonParser parser = FACTORY.createParser(text)) {
            if (parser.nextToken() == JsonToken.START_OBJECT
                    && read(parser) instanceof Json json
                    && parser.nextToken() == null) {
                return json;
            }
            throw new Malformed("Expected one JSON object.");
        } catch (JsonProcessingException e) {
            throw new Malformed("Not valid JSON: " + e.getOriginalMessage());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static @Nullable Object read(JsonParser parser) throws IOException {
        return switch (parser.currentToken()) {
            case START_OBJECT -> {
                Json json = new Json();
                for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                    parser.nextToken();
                    json.put(name, read(parser));
                }
                yield json;
            }
            case START_ARRAY -> {
                List<@Nullable Object> items = new ArrayList<>();
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    items.add(read(parser));
                }
                yield items;
            }
            case VALUE_STRING -> wellFormed(parser.getText());
            case VALUE_NUMBER_INT -> parser.getLongValue();
            case VALUE_NUMBER_FLOAT -> parser.getDoubleValue();
            case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
            default -> null;
        };
    }

    /** Half a surrogate pair would turn into a question mark, and name another key. */
    private static String wellFormed(String text) {
        if (!UTF_8.newEncoder().canEncode(text)) {
            throw new Malformed("A string holds half of a surrogate pair.");
        }
        return text;
    }

    /** One line of ASCII. */
    @Override
    public String toString() {
        StringWriter text = new StringWriter();
        try (JsonGenerator generator = FACTORY.createGenerator(text)) {
            write(generator, this);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }

    private static void write(JsonGenerator generator, @Nullable Object value) throws IOException {
        switch (value) {
            case null -> generator.writeNull();
            case Json json -> {
                generator.writeStartObject();
                for (Map.Entry<String, Object> field : json.fields.entrySet()) {
                    generator.writeFieldName(field.getKey());
                    write(generator, field.getValue());
                }
                generator.writeEndObject();
            }
            case List<?> items -> {
                generator.writeStartArray();
                for (Object item : items) {
                    write(generator, item);
                }
                generator.writeEndArray();
            }
            case Double number -> generator.writeNumber(number);
            case Number number -> generator.writeNumber(number.longValue());
            case Boolean flag -> generator.writeBoolean(flag);
            default -> generator.writeString(value.toString());
        }
    }
}
