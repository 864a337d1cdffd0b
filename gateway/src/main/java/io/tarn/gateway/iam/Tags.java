package io.tarn.gateway.iam;

import io.tarn.gateway.proto.Entity;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The tags of users, roles, policies and providers. Two keys that differ only in case are the same key. */
final class Tags {
    private static final int MAX_TAGS = 50;

    private Tags() {}

    static Map<String, String> requested(Parameters parameters) {
        List<String> keys = parameters.list("Tags", ".Key");
        List<String> values = parameters.list("Tags", ".Value");
        Map<String, String> tags = ignoringCase(Map.of());
        for (int i = 0; i < keys.size(); i++) {
            if (tags.put(keys.get(i), values.get(i)) != null) {
                throw IamError.InvalidInput.because("The tag " + keys.get(i) + " is given twice. Case is ignored.");
            }
            if (keys.get(i).regionMatches(true, 0, "aws:", 0, 4)) {
                throw IamError.InvalidInput.because("A tag's key may not begin with aws:.");
            }
        }
        return tags;
    }

    static Entity.Builder withRequested(Call call, Entity.Builder entity) {
        Map<String, String> requested = requested(call.parameters);
        without(entity, requested.keySet()).putAllTags(requested);
        Call.limit(entity.getTagsCount(), MAX_TAGS, "tags");
        return entity;
    }

    static void tag(Call call, Kind kind, Entity entity) {
        call.records.put(kind, withRequested(call, entity.toBuilder()));
    }

    static void untag(Call call, Kind kind, Entity entity) {
        call.records.put(kind, without(entity.toBuilder(), call.parameters.list("TagKeys", "")));
    }

    static void list(Call call, Kind kind, Entity entity) {
        call.page("Tags", entity.getTagsMap().entrySet().stream(), Map.Entry::getKey, tag -> write(call, tag));
    }

    static void write(Call call, Entity entity) {
        if (entity.getTagsCount() > 0) {
            call.members("Tags", ignoringCase(entity.getTagsMap()).entrySet(), tag -> write(call, tag));
        }
    }

    private static void write(Call call, Map.Entry<String, String> tag) {
        call.xml.add("Key", tag.getKey()).add("Value", tag.getValue());
    }

    private static Entity.Builder without(Entity.Builder entity, Collection<String> keys) {
        Map<String, String> tags = ignoringCase(entity.getTagsMap());
        keys.forEach(tags::remove);
        return entity.clearTags().putAllTags(tags);
    }

    private static Map<String, String> ignoringCase(Map<String, String> tags) {
        Map<String, String> copy = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        copy.putAll(tags);
        return copy;
    }
}
