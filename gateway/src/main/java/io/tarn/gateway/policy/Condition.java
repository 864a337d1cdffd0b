package io.tarn.gateway.policy;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** One key under one operator of a Condition element. */
final class Condition {
    private static final String FOR_ALL = "ForAllValues:";
    private static final String FOR_ANY = "ForAnyValue:";
    private static final String IF_EXISTS = "IfExists";
    private static final Set<Fact> IDENTIFYING = EnumSet.of(Fact.USER_ID, Fact.PRINCIPAL_ARN, Fact.PRINCIPAL_ACCOUNT);

    private final ConditionKey key;
    private final Operator operator;
    private final List<String> values;
    private final List<Operator.Test> tests;
    private final boolean needsAll;
    private final boolean ifAbsent;

    Condition(String name, ConditionKey key, List<String> values, Function<String, Template> templates) {
        String quantifier = name.startsWith(FOR_ALL) ? FOR_ALL : name.startsWith(FOR_ANY) ? FOR_ANY : "";
        String suffix = name.endsWith(IF_EXISTS) ? IF_EXISTS : "";
        this.operator = Operator.named(name.substring(quantifier.length(), name.length() - suffix.length()), name);
        if (operator == Operator.Null && !name.equals("Null")) {
            throw Operator.unknown(name);
        }
        this.key = key;
        this.values = values;
        this.tests =
                values.stream().map(value -> operator.compile(value, templates)).toList();
        this.needsAll = quantifier.isEmpty() ? operator.isNegated() : quantifier.equals(FOR_ALL);
        this.ifAbsent = needsAll || !suffix.isEmpty();
    }

    boolean holds(Facts facts, boolean inDenial) {
        if (facts.isSettled(key)) {
            return !inDenial;
        }
        List<String> actuals = facts.valuesOf(key);
        if (actuals == null) {
            return inDenial;
        }
        if (operator == Operator.Null) {
            return passes(Boolean.toString(actuals.isEmpty()), facts);
        }
        for (String actual : actuals) {
            if (passes(actual, facts) != needsAll) {
                return !needsAll;
            }
        }
        return actuals.isEmpty() ? ifAbsent : needsAll;
    }

    private boolean passes(String actual, Facts facts) {
        for (Operator.Test test : tests) {
            if (test.passes(actual, facts)) {
                return !operator.isNegated();
            }
        }
        return operator.isNegated();
    }

    /** Whether only certain callers or networks can meet it, which is what makes a statement not public. */
    boolean fixesTheCaller() {
        if (ifAbsent || operator.isNegated()) {
            return false;
        }
        return switch (operator) {
            case IpAddress ->
                key.fact() == Fact.SOURCE_IP
                        && values.stream().map(AddressRange::parse).noneMatch(AddressRange::isVast);
            case StringEquals, StringEqualsIgnoreCase, StringLike, ArnEquals, ArnLike ->
                IDENTIFYING.contains(key.fact())
                        && values.stream()
                                .noneMatch(value -> value.equalsIgnoreCase("anonymous")
                                        || value.chars().anyMatch(c -> c == '*' || c == '?' || c == '$'));
            default -> false;
        };
    }
}
