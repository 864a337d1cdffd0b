package io.tarn.gateway.policy;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One statement of a policy. Without principals, it is about whoever holds the policy. */
record Statement(
        boolean denies,
        @Nullable Element<String> principals,
        Element<Glob> actions,
        Element<Template> resources,
        List<Condition> conditions) {
    /** What an element lists, and whether it is the element's {@code Not} form. */
    record Element<T>(List<T> items, boolean negated) {}

    boolean concerns(String lowerCaseAction) {
        return actions.items().stream().anyMatch(action -> action.matches(lowerCaseAction)) != actions.negated();
    }

    /** For a question whose action this {@link #concerns}. */
    Verdict evaluate(Question question) {
        if (!covers(question)) {
            return Verdict.SILENT;
        }
        Verdict verdict = verdictOn(question.subject());
        for (int i = 0; i < conditions.size() && verdict != Verdict.SILENT; i++) {
            if (!conditions.get(i).holds(question.facts(), denies)) {
                return Verdict.SILENT;
            }
        }
        return verdict;
    }

    private Verdict verdictOn(Subject subject) {
        if (principals == null || namesAny(principals, subject.ownNames()) != principals.negated()) {
            return denies ? Verdict.DENY : Verdict.ALLOW;
        }
        // An Allow to anyone leaves out a web identity, which must be named. A Deny leaves out nobody.
        if (denies && !principals.negated() && principals.items().contains(Subject.ANYONE)) {
            return Verdict.DENY;
        }
        if (!principals.negated() && namesAny(principals, subject.accountNames())) {
            return denies ? Verdict.DENY : Verdict.DELEGATE;
        }
        return Verdict.SILENT;
    }

    private static boolean namesAny(Element<String> principals, List<String> names) {
        return names.stream().anyMatch(principals.items()::contains);
    }

    private boolean covers(Question question) {
        String resource = question.resource();
        boolean someWillDo = denies != resources.negated();
        for (Template template : resources.items()) {
            Glob glob = template.glob(question.facts());
            if (glob != null
                    && (!question.everyBelow()
                            ? glob.matches(resource)
                            : someWillDo ? glob.matchesSome(resource) : glob.matchesAll(resource))) {
                return !resources.negated();
            }
        }
        return resources.negated();
    }

    Stream<String> principalArns() {
        List<String> names = principals == null ? List.of() : principals.items();
        return names.stream()
                .filter(name -> name.startsWith(Subject.AWS + "arn:"))
                .map(name -> name.substring(Subject.AWS.length()));
    }

    Statement bound(Map<String, String> idsByArn) {
        if (principals == null) {
            return this;
        }
        List<String> names = new ArrayList<>(principals.items());
        idsByArn.forEach((arn, id) -> Collections.replaceAll(names, Subject.AWS + arn, Subject.ID + id));
        if (denies && !principals.negated()) {
            names.addAll(principals.items());
        }
        return new Statement(denies, new Element<>(names, principals.negated()), actions, resources, conditions);
    }

    boolean isPublic() {
        return !denies
                && principals != null
                && principals.items().contains(Subject.ANYONE)
                && conditions.stream().noneMatch(Condition::fixesTheCaller);
    }
}
