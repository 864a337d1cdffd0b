package io.tarn.gateway.policy;

import io.tarn.gateway.protocol.Text;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.function.BiPredicate;
import java.util.function.Function;

/** The condition operators, spelled as in a policy. */
enum Operator {
    StringEquals,
    StringNotEquals,
    StringEqualsIgnoreCase,
    StringNotEqualsIgnoreCase,
    StringLike,
    StringNotLike,
    ArnEquals,
    ArnNotEquals,
    ArnLike,
    ArnNotLike,
    NumericEquals,
    NumericNotEquals,
    NumericLessThan,
    NumericLessThanEquals,
    NumericGreaterThan,
    NumericGreaterThanEquals,
    DateEquals,
    DateNotEquals,
    DateLessThan,
    DateLessThanEquals,
    DateGreaterThan,
    DateGreaterThanEquals,
    IpAddress,
    NotIpAddress,
    Bool,
    Null;

    /** Compares a request's value with one of the policy's, leaving out the operator's "Not". */
    @FunctionalInterface
    interface Test {
        boolean passes(String actual, Facts facts);
    }

    private final boolean negated = name().contains("Not");

    static Operator named(String name, String asWritten) {
        try {
            return valueOf(name);
        } catch (IllegalArgumentException e) {
            throw unknown(asWritten);
        }
    }

    static Policy.Malformed unknown(String name) {
        return new Policy.Malformed("Tarn cannot evaluate the condition operator " + name + ".");
    }

    boolean isNegated() {
        return negated;
    }

    Test compile(String value, Function<String, Template> templates) {
        return switch (this) {
            case StringEquals, StringNotEquals -> text(templates.apply(value), String::equals);
            case StringEqualsIgnoreCase, StringNotEqualsIgnoreCase ->
                text(templates.apply(value), String::equalsIgnoreCase);
            case StringLike, StringNotLike, ArnEquals, ArnNotEquals, ArnLike, ArnNotLike ->
                like(templates.apply(value));
            case NumericEquals, NumericNotEquals -> typed(value, BigDecimal::new, (a, b) -> a.compareTo(b) == 0);
            case NumericLessThan -> typed(value, BigDecimal::new, (a, b) -> a.compareTo(b) < 0);
            case NumericLessThanEquals -> typed(value, BigDecimal::new, (a, b) -> a.compareTo(b) <= 0);
            case NumericGreaterThan -> typed(value, BigDecimal::new, (a, b) -> a.compareTo(b) > 0);
            case NumericGreaterThanEquals -> typed(value, BigDecimal::new, (a, b) -> a.compareTo(b) >= 0);
            case DateEquals, DateNotEquals -> typed(value, Operator::date, Instant::equals);
            case DateLessThan -> typed(value, Operator::date, Instant::isBefore);
            case DateLessThanEquals -> typed(value, Operator::date, (a, b) -> !a.isAfter(b));
            case DateGreaterThan -> typed(value, Operator::date, Instant::isAfter);
            case DateGreaterThanEquals -> typed(value, Operator::date, (a, b) -> !a.isBefore(b));
            case IpAddress, NotIpAddress -> typed(value, AddressRange::parse, (host, range) -> range.contains(host));
            case Bool, Null -> typed(value, Operator::flag, Boolean::equals);
        };
    }

    private static Test text(Template template, BiPredicate<String, String> comparison) {
        return (actual, facts) -> {
            String wanted = template.text(facts);
            return wanted != null && comparison.test(actual, wanted);
        };
    }

    private static Test like(Template template) {
        return (actual, facts) -> {
            Glob glob = template.glob(facts);
            return glob != null && glob.matches(actual);
        };
    }

    private <T> Test typed(String value, Function<String, T> parser, BiPredicate<T, T> comparison) {
        T wanted;
        try {
            wanted = parser.apply(value);
        } catch (IllegalArgumentException | DateTimeException e) {
            throw new Policy.Malformed("'" + value + "' is not a value that " + this + " can compare.");
        }
        return (actual, _) -> {
            try {
                return comparison.test(parser.apply(actual), wanted);
            } catch (IllegalArgumentException | DateTimeException e) {
                return false;
            }
        };
    }

    private static Instant date(String text) {
        if (Text.number(text) >= 0) {
            return Instant.ofEpochSecond(Text.number(text));
        }
        return text.contains("T")
                ? OffsetDateTime.parse(text).toInstant()
                : LocalDate.parse(text).atStartOfDay(ZoneOffset.UTC).toInstant();
    }

    private static Boolean flag(String text) {
        if (!text.equalsIgnoreCase("true") && !text.equalsIgnoreCase("false")) {
            throw new IllegalArgumentException(text);
        }
        return Boolean.valueOf(text);
    }
}
