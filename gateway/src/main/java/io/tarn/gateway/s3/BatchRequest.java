package io.tarn.gateway.s3;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.objects.BatchEntry;
import java.io.IOException;
import java.nio.charset.CharsetEncoder;
import java.util.ArrayList;
import java.util.List;

/** Parses the body of a batch read, token by token: a tree would cost more than reading the samples. */
final class BatchRequest {
    static final int MAX_ENTRIES = 10_000;

    private static final JsonFactory FACTORY = JsonFactory.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .streamReadConstraints(
                    StreamReadConstraints.builder().maxStringLength(4096).build())
            .build();

    private final JsonParser parser;
    private final List<BatchEntry> entries = new ArrayList<>();
    private final CharsetEncoder utf8 = UTF_8.newEncoder();

    private BatchRequest(JsonParser parser) {
        this.parser = parser;
    }

    static List<BatchEntry> parse(byte[] body) {
        try (JsonParser parser = FACTORY.createParser(body)) {
            return new BatchRequest(parser).readList();
        } catch (IOException e) {
            throw S3Error.InvalidArgument.because("The batch is not valid JSON: "
                    + (e instanceof JsonProcessingException json ? json.getOriginalMessage() : e.getMessage()));
        }
    }

    private List<BatchEntry> readList() throws IOException {
        if (parser.nextToken() != JsonToken.START_ARRAY) {
            throw S3Error.InvalidArgument.because("A batch is a JSON list.");
        }
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            if (entries.size() == MAX_ENTRIES) {
                throw S3Error.InvalidArgument.because("A batch may have at most 10,000 entries.");
            }
            entries.add(parser.hasToken(JsonToken.START_OBJECT) ? readObject() : new BatchEntry(text("key")));
        }
        if (parser.nextToken() != null) {
            throw S3Error.InvalidArgument.because("A batch is one JSON list, with nothing after it.");
        }
        return entries;
    }

    private BatchEntry readObject() throws IOException {
        String key = null;
        String member = null;
        long offset = 0;
        long length = BatchEntry.TO_THE_END;
        for (String field = parser.nextFieldName(); field != null; field = parser.nextFieldName()) {
            parser.nextToken();
            switch (field) {
                case "key" -> key = text(field);
                case "member" -> member = text(field);
                case "offset" -> offset = number(field);
                case "length" -> length = number(field);
                default -> throw malformed("'" + field + "' is not one of key, member, offset and length");
            }
        }
        if (key == null) {
            throw malformed("it has no key");
        }
        return new BatchEntry(key, member, offset, length);
    }

    private String text(String field) throws IOException {
        String text = parser.hasToken(JsonToken.VALUE_STRING) ? parser.getText() : "";
        if (text.isEmpty()) {
            throw malformed("its " + field + " must be a string that is not empty");
        }
        for (int i = 0; i < text.length(); i++) {
            // Half a surrogate pair would turn into a question mark, and name another key.
            if (Character.isSurrogate(text.charAt(i))) {
                if (!utf8.canEncode(text)) {
                    throw malformed("its " + field + " holds half of a surrogate pair");
                }
                break;
            }
        }
        return text;
    }

    private long number(String field) throws IOException {
        if (!parser.hasToken(JsonToken.VALUE_NUMBER_INT) || parser.getLongValue() < 0) {
            throw malformed("its " + field + " must be a whole number that is not negative");
        }
        return parser.getLongValue();
    }

    private S3Exception malformed(String fault) {
        return S3Error.InvalidArgument.because("Entry " + entries.size() + " of the batch is wrong: " + fault + ".");
    }
}
