package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.metadata.LifecyclePass;
import io.tarn.metadata.proto.Lifecycle;
import io.tarn.metadata.proto.Lifecycle.Filter;
import io.tarn.metadata.proto.Lifecycle.Rule;
import io.tarn.metadata.proto.Lifecycle.Transition;
import io.tarn.metadata.proto.StorageClass;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;

/** Reads a lifecycle configuration. It refuses any element that it does not know: a lost filter would widen a rule. */
final class LifecycleParser {
    static final String LARGER = "ObjectSizeGreaterThan";
    static final String SMALLER = "ObjectSizeLessThan";

    private static final int MOST_RULES = 1000;
    private static final int MAX_ID_LENGTH = 255;
    private static final int MAX_PREFIX_LENGTH = 1024;

    private LifecycleParser() {}

    static Lifecycle parse(XmlElement document) {
        List<XmlElement> rules = Fields.only(document, "Rule").children();
        if (rules.isEmpty() || rules.size() > MOST_RULES) {
            throw XmlElement.malformed("it must have between 1 and " + MOST_RULES + " rules");
        }
        Lifecycle.Builder lifecycle = Lifecycle.newBuilder();
        Set<String> ids = new HashSet<>();
        for (XmlElement element : rules) {
            Rule rule = rule(element);
            if (!ids.add(rule.getId())) {
                throw S3Error.InvalidArgument.because("Two rules have the ID " + rule.getId() + ".");
            }
            lifecycle.addRules(rule);
        }
        return lifecycle.build();
    }

    private static Rule rule(XmlElement element) {
        Fields.only(
                element,
                "ID",
                "Status",
                "Prefix",
                "Filter",
                "Expiration",
                "NoncurrentVersionExpiration",
                "AbortIncompleteMultipartUpload",
                "Transition",
                "NoncurrentVersionTransition");
        String id = Objects.requireNonNullElse(Fields.text(element, "ID"), "");
        if (id.length() > MAX_ID_LENGTH) {
            throw S3Error.InvalidArgument.because("A rule's ID has at most 255 characters.");
        }
        Rule.Builder rule = Rule.newBuilder()
                .setId(id.isEmpty() ? UUID.randomUUID().toString() : id)
                .setEnabled(
                        Fields.word(element, "Status", "Enabled", "Disabled").equals("Enabled"))
                .setFilter(filter(element));
        XmlElement expiration = Fields.child(element, "Expiration", "Days", "Date", "ExpiredObjectDeleteMarker");
        if (expiration != null) {
            readExpiration(expiration, rule);
        }
        XmlElement noncurrent =
                Fields.child(element, "NoncurrentVersionExpiration", "NoncurrentDays", "NewerNoncurrentVersions");
        if (noncurrent != null) {
            readNoncurrent(noncurrent, rule);
        }
        XmlElement abort = Fields.child(element, "AbortIncompleteMultipartUpload", "DaysAfterInitiation");
        if (abort != null) {
            rule.setUploadDays(positive(abort, "DaysAfterInitiation", Integer.MAX_VALUE));
        }
        element.all("Transition").forEach(step -> rule.addTransitions(transition(step)));
        element.all("NoncurrentVersionTransition")
                .forEach(step -> rule.addNoncurrentTransitions(noncurrentTransition(step, rule)));
        requireDistinct(rule.getTransitionsList());
        requireDistinct(rule.getNoncurrentTransitionsList());
        boolean moves = rule.getTransitionsCount() + rule.getNoncurrentTransitionsCount() > 0;
        if (expiration == null && noncurrent == null && abort == null && !moves) {
            throw S3Error.InvalidRequest.because("A rule needs at least one action.");
        }
        Filter filter = rule.getFilter();
        if ((abort != null || rule.getExpiredMarkers())
                && (filter.getTagsCount() > 0 || filter.hasLargerThan() || filter.hasSmallerThan())) {
            throw S3Error.InvalidRequest.because(
                    "A rule with AbortIncompleteMultipartUpload or ExpiredObjectDeleteMarker cannot filter by tags or size.");
        }
        return rule.build();
    }

    private static void readExpiration(XmlElement expiration, Rule.Builder rule) {
        if (expiration.optional("Days") != null) {
            rule.setDays(positive(expiration, "Days", Integer.MAX_VALUE));
        }
        if (expiration.optional("Date") != null) {
            rule.setDateSeconds(midnight(expiration.required("Date")));
        }
        if (expiration.optional("ExpiredObjectDeleteMarker") != null) {
            rule.setExpiredMarkers(Fields.word(expiration, "ExpiredObjectDeleteMarker", "true", "false")
                    .equals("true"));
        }
        // Some tools always write the flag, as false.
        boolean idleFlag = rule.hasExpiredMarkers() && !rule.getExpiredMarkers();
        if (expiration.children().isEmpty() || expiration.children().size() > (idleFlag ? 2 : 1)) {
            throw XmlElement.malformed("Expiration must have one of Days, Date and ExpiredObjectDeleteMarker");
        }
    }

    private static void readNoncurrent(XmlElement noncurrent, Rule.Builder rule) {
        rule.setNoncurrentDays(positive(noncurrent, "NoncurrentDays", Integer.MAX_VALUE));
        rule.setNewerNoncurrentVersions(kept(noncurrent, rule));
    }

    private static int kept(XmlElement action, Rule.Builder rule) {
        if (action.optional("NewerNoncurrentVersions") == null) {
            return 0;
        }
        if (rule.getFilter().getForm() == Filter.Form.BARE_PREFIX) {
            throw S3Error.InvalidRequest.because("A rule with NewerNoncurrentVersions needs a Filter.");
        }
        return positive(action, "NewerNoncurrentVersions", LifecyclePass.MOST_KEPT);
    }

    private static Transition.Builder transition(XmlElement step) {
        String date = Fields.text(Fields.only(step, "Days", "Date", "StorageClass"), "Date");
        if (date != null && step.optional("Days") != null) {
            throw XmlElement.malformed("a Transition has either Days or a Date");
        }
        Transition.Builder transition = date == null
                ? Transition.newBuilder().setDays(between(step, "Days", 0, Integer.MAX_VALUE))
                : Transition.newBuilder().setDateSeconds(midnight(date));
        return transition.setTo(destination(step));
    }

    private static Transition.Builder noncurrentTransition(XmlElement step, Rule.Builder rule) {
        Fields.only(step, "NoncurrentDays", "NewerNoncurrentVersions", "StorageClass");
        return Transition.newBuilder()
                .setDays(between(step, "NoncurrentDays", 0, Integer.MAX_VALUE))
                .setNewerNoncurrentVersions(kept(step, rule))
                .setTo(destination(step));
    }

    private static StorageClass destination(XmlElement step) {
        StorageClass to = StorageClasses.named(step.required("StorageClass"));
        if (to != StorageClass.STANDARD_IA && to != StorageClass.GLACIER_IR) {
            throw S3Error.InvalidStorageClass.because("A transition leads to STANDARD_IA or GLACIER_IR.");
        }
        return to;
    }

    private static void requireDistinct(List<Transition> steps) {
        if (steps.stream().map(Transition::getTo).distinct().count() < steps.size()) {
            throw S3Error.InvalidRequest.because("A rule's transitions must each have another StorageClass.");
        }
    }

    private static Filter.Builder filter(XmlElement rule) {
        XmlElement filter = Fields.child(rule, "Filter", "Prefix", "Tag", LARGER, SMALLER, "And");
        if ((filter == null) == (rule.optional("Prefix") == null)) {
            throw XmlElement.malformed("a rule must have either a Filter or a Prefix");
        }
        if (filter == null) {
            return conditions(rule).setForm(Filter.Form.BARE_PREFIX);
        }
        if (filter.children().size() > 1 || !filter.text().isBlank()) {
            throw XmlElement.malformed("a Filter has one condition, or several inside And");
        }
        XmlElement and = Fields.child(filter, "And", "Prefix", "Tag", LARGER, SMALLER);
        if (and != null && !and.text().isBlank()) {
            throw XmlElement.malformed("And has conditions, not text");
        }
        return and == null ? conditions(filter) : conditions(and).setForm(Filter.Form.AND);
    }

    private static Filter.Builder conditions(XmlElement parent) {
        Filter.Builder filter =
                Filter.newBuilder().addAllTags(Tagging.ofElements(parent.all("Tag"), Tagging.MOST_ON_OBJECT));
        String prefix = Fields.text(parent, "Prefix");
        Long larger = Fields.number(parent, LARGER);
        Long smaller = Fields.number(parent, SMALLER);
        if (prefix != null) {
            filter.setPrefix(prefix);
        }
        if (larger != null) {
            filter.setLargerThan(larger);
        }
        if (smaller != null) {
            filter.setSmallerThan(smaller);
        }
        if (filter.getPrefixBytes().size() > MAX_PREFIX_LENGTH) {
            throw S3Error.InvalidArgument.because("A rule's prefix has at most 1024 bytes.");
        }
        if (filter.getLargerThan() < 0 || (smaller != null && smaller <= filter.getLargerThan())) {
            throw S3Error.InvalidArgument.because(LARGER + " must not be negative, and must be below " + SMALLER + ".");
        }
        return filter;
    }

    private static int positive(XmlElement parent, String name, int most) {
        return between(parent, name, 1, most);
    }

    private static int between(XmlElement parent, String name, int least, int most) {
        Long number = Fields.number(parent, name);
        if (number == null) {
            throw XmlElement.malformed(parent.name() + " has no " + name);
        }
        if (number < least || number > most) {
            throw S3Error.InvalidArgument.because(name + " must be between " + least + " and " + most + ".");
        }
        return number.intValue();
    }

    private static long midnight(String text) {
        Instant date = Fields.time(text);
        if (date == null || !date.truncatedTo(ChronoUnit.DAYS).equals(date)) {
            throw S3Error.InvalidArgument.because("A rule's Date must be an ISO 8601 time at midnight UTC.");
        }
        return date.getEpochSecond();
    }
}
