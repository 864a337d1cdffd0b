package io.tarn.gateway.iam;

import io.tarn.gateway.access.Guard;
import io.tarn.gateway.auth.Identity;
import io.tarn.gateway.proto.Entity;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.UriCodec;
import io.tarn.gateway.protocol.XmlWriter;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One attempt at an action: its parameters, its transaction, and its reply so far. */
final class Call {
    private static final int DEFAULT_ITEMS = 100;
    private static final int MAX_ITEMS = 1000;
    private static final Map<String, String> CONDITION_KEYS = Map.of(
            "iam:PolicyARN", "PolicyArn", "sts:ExternalId", "ExternalId", "sts:RoleSessionName", "RoleSessionName");

    final Action action;
    final Parameters parameters;
    final Guard guard;
    final WebTokens.@Nullable Verified webToken;
    final Records records;
    final Directory directory;
    final XmlWriter xml;

    private final Map<List<Object>, Optional<Entity>> subjects = new HashMap<>();
    private @Nullable Map<String, Long> attachments;

    Call(
            Action action,
            Parameters parameters,
            Guard guard,
            WebTokens.@Nullable Verified webToken,
            Records records,
            Directory directory) {
        this.action = action;
        this.parameters = parameters;
        this.guard = guard;
        this.webToken = webToken;
        this.records = records;
        this.directory = directory;
        this.xml =
                new XmlWriter(action.name() + "Response", action.service().namespace()).start(action.name() + "Result");
    }

    /** Returns the reply, with its root still open. */
    XmlWriter run() {
        action.authorise().accept(this);
        if (action.changesIdentities() || action.name().startsWith("AssumeRole")) {
            guard.event().beginChange();
        }
        action.handler().accept(this);
        return xml.end();
    }

    void requireSignature() {
        if (guard.caller().isAnonymous()) {
            throw IamError.MissingAuthenticationToken.because("The request is not signed.");
        }
    }

    /** Whether the record exists is told only to those who would have the right if it did. */
    void requireOn(Kind kind, String nameOrArn) {
        Entity subject = findSubject(kind, nameOrArn);
        if (subject != null) {
            require(subject.getArn(), subject.getTagsMap());
        } else {
            require(nameOrArn.startsWith("arn:") ? nameOrArn : kind.arn("/", nameOrArn), Map.of());
        }
    }

    void require(String arn, Map<String, String> resourceTags) {
        requireSignature();
        guardFor(resourceTags).require(action.permission(), arn);
    }

    /** With the condition keys that the parameters and the resource's tags give. */
    Guard guardFor(Map<String, String> resourceTags) {
        Map<String, List<String>> keys = conditionKeys(resourceTags);
        if (webToken != null) {
            keys.putAll(webToken.conditionKeys());
        }
        CONDITION_KEYS.forEach((key, parameter) ->
                Optional.ofNullable(parameters.optional(parameter)).ifPresent(value -> keys.put(key, List.of(value))));
        return guard.with(keys);
    }

    static Map<String, List<String>> conditionKeys(Map<String, String> resourceTags) {
        Map<String, List<String>> keys = new HashMap<>();
        resourceTags.forEach((key, value) -> keys.put("iam:ResourceTag/" + key, List.of(value)));
        return keys;
    }

    /** The record that the action is about. It is read once, so it is the very one that was authorised. */
    Entity subject(Kind kind, String nameOrArn) {
        Entity subject = findSubject(kind, nameOrArn);
        if (subject == null) {
            throw kind.missing(nameOrArn);
        }
        if (action.changesIdentities() && BuiltInPolicies.find(subject.getArn()) != null) {
            throw S3Error.AccessDenied.because("A built-in policy cannot be changed.");
        }
        return subject;
    }

    @Nullable
    Entity findSubject(Kind kind, String nameOrArn) {
        return subjects.computeIfAbsent(
                        List.of(kind, nameOrArn),
                        _ -> Optional.ofNullable(
                                nameOrArn.startsWith("arn:")
                                        ? records.findByArn(kind, nameOrArn)
                                        : records.find(kind, nameOrArn)))
                .orElse(null);
    }

    /** The user who is named, or else the one who is calling. */
    String userName() {
        requireSignature();
        Identity caller = guard.caller().identity();
        return caller.kind() == Identity.Kind.USER
                ? parameters.text("UserName", caller.name())
                : parameters.text("UserName");
    }

    String pathPrefix() {
        return parameters.text("PathPrefix", "/");
    }

    /** How many users, groups and roles have the managed policy. */
    long attachments(Entity policy) {
        if (attachments == null) {
            attachments = Kind.HOLDERS.stream()
                    .flatMap(records::all)
                    .flatMap(holder -> holder.getAttachedArnsList().stream())
                    .collect(Collectors.groupingBy(arn -> arn, Collectors.counting()));
        }
        return attachments.getOrDefault(policy.getArn(), 0L);
    }

    /** The sort key after which this page begins. */
    String marker() {
        return UriCodec.decode(parameters.text("Marker", ""));
    }

    /** Takes this page from items that are in the order of their keys, and says in the reply whether more follow. */
    <T> List<T> cut(Stream<T> items, Function<T, String> sortKey) {
        int limit = parameters.number("MaxItems", 1, MAX_ITEMS, DEFAULT_ITEMS);
        String marker = marker();
        List<T> page = items.filter(item -> sortKey.apply(item).compareTo(marker) > 0)
                .limit(limit + 1L)
                .toList();
        xml.add("IsTruncated", page.size() > limit);
        if (page.size() <= limit) {
            return page;
        }
        xml.add("Marker", UriCodec.encodeComponent(sortKey.apply(page.get(limit - 1))));
        return page.subList(0, limit);
    }

    /** Writes a page of a list that is small enough to sort. */
    <T> void page(String element, Stream<T> items, Function<T, String> sortKey, Consumer<T> write) {
        members(element, cut(items.sorted(Comparator.comparing(sortKey)), sortKey), write);
    }

    /** Writes a page of records that come in the store's order. */
    void pageOf(Kind kind, String element, Stream<Entity> entities) {
        members(
                element,
                cut(entities, entity -> Records.sortKey(entity.getName())),
                entity -> Entities.describe(this, kind, entity));
    }

    void emptyPage(String element) {
        xml.add("IsTruncated", false).start(element).end();
    }

    <T> void members(String element, Collection<T> items, Consumer<T> write) {
        xml.start(element);
        for (T item : items) {
            xml.start("member");
            write.accept(item);
            xml.end();
        }
        xml.end();
    }

    static void limit(int count, int max, String what) {
        if (count > max) {
            throw IamError.LimitExceeded.because("Cannot exceed the quota of " + max + " " + what + ".");
        }
    }
}
