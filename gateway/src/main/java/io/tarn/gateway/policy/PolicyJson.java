package io.tarn.gateway.policy;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A value in a policy document. The language lets one item stand for a list of one, and a number or boolean for its
 * text. A null or a repeated name is refused, because to drop either could drop a restriction.
 */
record PolicyJson(String name, Object value) {
    private static final int MAX_CHARACTERS = 20 << 10;
    private static final int MAX_CHARACTERS_WITH_SPACE = 128 << 10;

    private static final JsonFactory FACTORY = JsonFactory.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .streamReadConstraints(
                    StreamReadConstraints.builder().maxNestingDepth(8).build())
            .build();

    private record Fields(Map<String, PolicyJson> byName) {}

    private record Items(List<PolicyJson> all) {}

    static PolicyJson parse(String text) {
        if (text.length() > MAX_CHARACTERS_WITH_SPACE
                || text.chars().filter(c -> c > ' ').count() > MAX_CHARACTERS) {
            throw new Policy.Malformed("A policy may have at most 20 KiB, or 128 KiB with its white space.");
        }
        try (JsonParser parser = FACTORY.createParser(text)) {
            if (parser.nextToken() == JsonToken.START_OBJECT) {
                PolicyJson document = read(parser, "The policy");
                if (parser.nextToken() == null) {
                    return document;
                }
            }
            throw new Policy.Malformed("A policy must be one JSON object.");
        } catch (JsonProcessingException e) {
            String where =
                    e.getLocation() == null ? "" : " at line " + e.getLocation().getLineNr();
            throw new Policy.Malformed("The policy is not valid JSON" + where + ": " + e.getOriginalMessage());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static PolicyJson read(JsonParser parser, String name) throws IOException {
        return switch (parser.currentToken()) {
            case START_OBJECT -> {
                Map<String, PolicyJson> fields = new LinkedHashMap<>();
                while (parser.nextToken() == JsonToken.FIELD_NAME) {
                    String field = parser.currentName();
                    parser.nextToken();
                    fields.put(field, read(parser, field));
                }
                yield new PolicyJson(name, new Fields(fields));
            }
            case START_ARRAY -> {
                List<PolicyJson> items = new ArrayList<>();
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    items.add(read(parser, name));
                }
                yield new PolicyJson(name, new Items(items));
            }
            case VALUE_NULL -> throw new Policy.Malformed(name + " must not be null.");
            default -> new PolicyJson(name, parser.getText());
        };
    }

    Map<String, PolicyJson> fields() {
        if (value instanceof Fields fields) {
            return fields.byName();
        }
        throw new Policy.Malformed(name + " must be an object.");
    }

    List<PolicyJson> items() {
        List<PolicyJson> items = value instanceof Items list ? list.all() : List.of(this);
        if (items.isEmpty()) {
            throw new Policy.Malformed(name + " must not be an empty list.");
        }
        return items;
    }

    String text() {
        if (value instanceof String text) {
            return text;
        }
        throw new Policy.Malformed(name + " must be a string.");
    }

    List<String> texts() {
        return items().stream().map(PolicyJson::text).toList();
    }
}
