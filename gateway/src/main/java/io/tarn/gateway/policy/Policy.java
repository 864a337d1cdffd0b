package io.tarn.gateway.policy;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** A compiled policy. It is immutable: parse it once, and share it. */
public final class Policy {
    public enum Kind {
        /** Of a user, a group, a role or a session. It names no principal. */
        IDENTITY,
        /** Says who may assume a role. It names no resource. */
        TRUST,
        BUCKET
    }

    /** The document is not a policy, or holds something that Tarn cannot evaluate. The message names it. */
    public static final class Malformed extends IllegalArgumentException {
        private static final long serialVersionUID = 1;

        Malformed(String message) {
            super(message);
        }
    }

    private final String text;
    private final List<Statement> statements;

    /** Bounded, because the actions asked about are the server's own constants. */
    private final Map<String, List<Statement>> byAction = new ConcurrentHashMap<>();

    private Policy(String text, List<Statement> statements) {
        this.text = text;
        this.statements = statements;
    }

    public static Policy parse(String text, Kind kind) {
        String withoutMark = text.startsWith("\uFEFF") ? text.substring(1) : text;
        return new Policy(withoutMark, PolicyParser.parse(withoutMark, kind));
    }

    /** The document as it was given, less any byte order mark. */
    public String text() {
        return text;
    }

    public Verdict evaluate(Question question) {
        Verdict verdict = Verdict.SILENT;
        for (Statement statement : statementsOn(question.action())) {
            if (statement.denies() || verdict != Verdict.ALLOW) {
                verdict = verdict.and(statement.evaluate(question));
            }
        }
        return verdict;
    }

    public static Verdict evaluate(List<Policy> policies, Question question) {
        Verdict verdict = Verdict.SILENT;
        for (Policy policy : policies) {
            verdict = verdict.and(policy.evaluate(question));
        }
        return verdict;
    }

    /** Whether it allows something to everyone, with no condition that fixes who or where they are. */
    public boolean isPublic() {
        return statements.stream().anyMatch(Statement::isPublic);
    }

    /** The ARNs that its Principal and NotPrincipal elements name. */
    public Set<String> principalArns() {
        return statements.stream().flatMap(Statement::principalArns).collect(Collectors.toSet());
    }

    /**
     * Ties what it grants to the users and roles that had these ARNs when it was put, so that one made later under the
     * same name inherits nothing. What it denies follows both them and their names.
     */
    public Policy bound(Map<String, String> idsByArn) {
        return new Policy(
                text, statements.stream().map(each -> each.bound(idsByArn)).toList());
    }

    /** Refuses a resource that can be neither the given one nor anything in it. */
    public void checkConfinedTo(String arn) {
        for (Statement statement : statements) {
            for (Template resource : statement.resources().items()) {
                Glob widest = resource.widest();
                if (!widest.matches(arn) && !widest.matchesSome(arn + "/")) {
                    throw new Malformed("The resource " + resource + " is not " + arn + ", nor in it.");
                }
            }
        }
    }

    private List<Statement> statementsOn(String action) {
        List<Statement> known = byAction.get(action);
        if (known == null) {
            String name = action.toLowerCase(Locale.ROOT);
            known = statements.stream().filter(each -> each.concerns(name)).toList();
            byAction.put(action, known);
        }
        return known;
    }
}
