package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.XmlElement;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reading the fields of configuration documents, where one that is ignored could cost somebody their data. */
final class Fields {
    private Fields() {}

    /** Refuses any other child. */
    static XmlElement only(XmlElement parent, String... names) {
        for (XmlElement child : parent.children()) {
            if (!List.of(names).contains(child.name())) {
                throw XmlElement.malformed(parent.name() + " cannot have " + child.name());
            }
        }
        return parent;
    }

    /** A child that may appear once, and has no children but the named ones. */
    static @Nullable XmlElement child(XmlElement parent, String name, String... grandchildren) {
        return parent.optional(name) == null ? null : only(parent.all(name).getFirst(), grandchildren);
    }

    /** The text, as it is, of a child that may appear once. */
    static @Nullable String text(XmlElement parent, String name) {
        XmlElement child = child(parent, name);
        return child == null ? null : child.text();
    }

    /** One of the given words. */
    static String word(XmlElement parent, String name, String... words) {
        String word = parent.required(name).strip();
        if (!List.of(words).contains(word)) {
            throw XmlElement.malformed(name + " must be " + String.join(" or ", words));
        }
        return word;
    }

    static @Nullable Long number(XmlElement parent, String name) {
        String text = text(parent, name);
        try {
            return text == null ? null : Long.valueOf(text.strip());
        } catch (NumberFormatException _) {
            throw XmlElement.malformed(name + " is not a whole number");
        }
    }

    /** An ISO 8601 time with its offset, from the years 1970 to 9999; or null. */
    static @Nullable Instant time(String text) {
        try {
            OffsetDateTime time = OffsetDateTime.parse(text.strip());
            return time.getYear() >= 1970 && time.getYear() <= 9999 ? time.toInstant() : null;
        } catch (DateTimeParseException _) {
            return null;
        }
    }
}
