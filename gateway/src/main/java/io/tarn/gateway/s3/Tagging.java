package io.tarn.gateway.s3;

import com.google.protobuf.ByteString;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.Text;
import io.tarn.gateway.protocol.UriCodec;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.proto.Tag;
import io.tarn.metadata.proto.Tags;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;

/** Sets of tags, in headers and in XML. They are kept in the order of their keys. */
final class Tagging {
    /** The name of the bucket setting that holds its {@link Tags}. */
    static final String SETTING = "tags";

    static final int MOST_ON_OBJECT = 10;
    private static final int MOST_ON_BUCKET = 50;
    private static final int MAX_KEY_LENGTH = 128;
    private static final int MAX_VALUE_LENGTH = 256;
    private static final Pattern ALLOWED = Pattern.compile("[\\p{L}\\p{M}\\p{Z}\\p{N}_.:/=+@-]*");

    private Tagging() {}

    /** The header is written like a URL's query. */
    static List<Tag> ofHeader(S3Request request) {
        String header = request.amz("x-amz-tagging");
        if (header == null) {
            return List.of();
        }
        List<Tag> tags = new ArrayList<>();
        for (String pair : Text.split(header, '&')) {
            String[] halves = pair.split("=", 2);
            try {
                tags.add(tag(UriCodec.decode(halves[0]), halves.length == 1 ? "" : UriCodec.decode(halves[1])));
            } catch (S3Exception e) {
                throw e.error() == S3Error.InvalidURI
                        ? S3Error.InvalidArgument.because("x-amz-tagging must be URL-encoded UTF-8.")
                        : e;
            }
        }
        return asSet(tags, MOST_ON_OBJECT);
    }

    static List<Tag> ofElements(List<XmlElement> elements, int most) {
        return asSet(
                elements.stream()
                        .map(tag -> tag(Fields.only(tag, "Key", "Value").required("Key"), tag.required("Value")))
                        .toList(),
                most);
    }

    static ByteString bucketSetting(List<XmlElement> elements) {
        return Tags.newBuilder()
                .addAllTags(ofElements(elements, MOST_ON_BUCKET))
                .build()
                .toByteString();
    }

    static XmlWriter write(List<Tag> tags, XmlWriter xml) {
        tags.forEach(tag -> xml.start("Tag")
                .add("Key", tag.getKey())
                .add("Value", tag.getValue())
                .end());
        return xml;
    }

    private static Tag tag(String key, String value) {
        if (key.isEmpty() || key.length() > MAX_KEY_LENGTH || value.length() > MAX_VALUE_LENGTH) {
            throw S3Error.InvalidTag.because("A tag's key has 1 to 128 characters, and its value at most 256.");
        }
        if (!ALLOWED.matcher(key + value).matches() || key.startsWith("aws:")) {
            throw S3Error.InvalidTag.because(
                            "A tag has only letters, digits, spaces and _ . : / = + @ -, and its key does not start with aws:.")
                    .with("TagKey", key);
        }
        return Tag.newBuilder().setKey(key).setValue(value).build();
    }

    private static List<Tag> asSet(List<Tag> tags, int most) {
        if (tags.size() > most) {
            throw S3Error.InvalidTag.because("There may be at most " + most + " tags.");
        }
        if (tags.stream().map(Tag::getKey).distinct().count() < tags.size()) {
            throw S3Error.InvalidTag.because("Two tags have the same key.");
        }
        return tags.stream().sorted(Comparator.comparing(Tag::getKey)).toList();
    }
}
