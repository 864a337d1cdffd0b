package io.tarn.gateway.policy;

import io.tarn.gateway.policy.Policy.Kind;
import io.tarn.gateway.policy.Policy.Malformed;
import io.tarn.gateway.policy.Statement.Element;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Turns a document into statements, and refuses whatever it does not understand. */
record PolicyParser(Kind kind, boolean hasVariables) {
    private static final String VERSION = "2012-10-17";
    private static final String OLD_VERSION = "2008-10-17";
    private static final Set<String> PRINCIPAL_TYPES = Set.of("AWS", "CanonicalUser", "Federated", "Service");
    private static final Pattern ACTION = Pattern.compile("\\*|[a-z0-9-]++:[a-z0-9*?]++");
    private static final Pattern BUCKET_ACTION = Pattern.compile("\\*|(s3|tarn):.*");
    private static final Pattern AWS_PRINCIPAL = Pattern.compile("\\*|\\d{12}|arn:aws:(iam|sts)::\\w++:[^*?]++");
    private static final Pattern RESOURCE = Pattern.compile("\\*|arn:([^:]*+:){4}.++|arn:.*\\*", Pattern.DOTALL);
    private static final Pattern SNAPSHOT = Pattern.compile("arn:aws:s3:::[^/]*--snap-");

    static List<Statement> parse(String text, Kind kind) {
        Map<String, PolicyJson> policy = PolicyJson.parse(text).fields();
        refuseOthers(policy, Set.of("Version", "Id", "Statement"), "a policy");
        String version = policy.containsKey("Version") ? policy.get("Version").text() : OLD_VERSION;
        if (!version.equals(VERSION) && !version.equals(OLD_VERSION)) {
            throw new Malformed("The Version must be " + VERSION + ", not " + version + ".");
        }
        PolicyParser parser = new PolicyParser(kind, version.equals(VERSION));
        return required(policy, "Statement").items().stream()
                .map(statement -> parser.statement(statement.fields()))
                .toList();
    }

    private Statement statement(Map<String, PolicyJson> fields) {
        List<String> known = new ArrayList<>(List.of("Sid", "Effect", "Action", "NotAction", "Condition"));
        known.addAll(kind == Kind.IDENTITY ? List.of() : List.of("Principal", "NotPrincipal"));
        known.addAll(kind == Kind.TRUST ? List.of() : List.of("Resource", "NotResource"));
        refuseOthers(
                fields, Set.copyOf(known), "this " + kind.name().toLowerCase(Locale.ROOT) + " policy's statements");
        String effect = required(fields, "Effect").text();
        if (!effect.equals("Allow") && !effect.equals("Deny")) {
            throw new Malformed("The Effect must be Allow or Deny, not " + effect + ".");
        }
        if (effect.equals("Allow") && fields.containsKey("NotPrincipal")) {
            throw new Malformed("NotPrincipal may be used only with Deny.");
        }
        return new Statement(
                effect.equals("Deny"),
                kind == Kind.IDENTITY ? null : element(fields, "Principal", PolicyParser::principals),
                element(fields, "Action", each(this::action)),
                kind == Kind.TRUST ? new Element<>(List.of(), true) : element(fields, "Resource", each(this::resource)),
                fields.containsKey("Condition") ? conditions(fields.get("Condition")) : List.of());
    }

    private static <T> Element<T> element(
            Map<String, PolicyJson> fields, String name, Function<PolicyJson, List<T>> reader) {
        PolicyJson negated = fields.get("Not" + name);
        if (negated != null && fields.containsKey(name)) {
            throw new Malformed("A statement cannot have both " + name + " and Not" + name + ".");
        }
        return new Element<>(reader.apply(negated != null ? negated : required(fields, name)), negated != null);
    }

    private static <T> Function<PolicyJson, List<T>> each(Function<String, T> reader) {
        return json -> json.texts().stream().map(reader).toList();
    }

    private static List<String> principals(PolicyJson element) {
        if (element.value().equals("*")) {
            return List.of(Subject.ANYONE);
        }
        refuseOthers(element.fields(), PRINCIPAL_TYPES, element.name());
        List<String> names = new ArrayList<>();
        element.fields().forEach((type, listed) -> {
            for (String name : listed.texts()) {
                if (type.equals("AWS") ? !AWS_PRINCIPAL.matcher(name).matches() : name.contains("*")) {
                    throw new Malformed("Invalid principal in policy: " + name + ". Give a whole ARN, or * alone.");
                }
                names.add(type + ":" + name);
            }
        });
        if (names.isEmpty()) {
            throw new Malformed(element.name() + " names nobody.");
        }
        return List.copyOf(names);
    }

    private Glob action(String name) {
        String action = name.toLowerCase(Locale.ROOT);
        if (!ACTION.matcher(action).matches()
                || (kind == Kind.BUCKET && !BUCKET_ACTION.matcher(action).matches())) {
            throw new Malformed("Policy has invalid action: " + name + ". An action looks like s3:GetObject.");
        }
        return Glob.of(action);
    }

    private Template resource(String arn) {
        if (!RESOURCE.matcher(arn).matches()) {
            throw new Malformed("The resource " + arn + " must be an ARN, such as arn:aws:s3:::BUCKET/*, or *.");
        }
        if (SNAPSHOT.matcher(arn).lookingAt()) {
            throw new Malformed("The resource " + arn + " names a snapshot. Name its bucket, whose rights it shares.");
        }
        return template(arn);
    }

    private Template template(String text) {
        return new Template(text, hasVariables, kind);
    }

    private List<Condition> conditions(PolicyJson block) {
        List<Condition> conditions = new ArrayList<>();
        block.fields().forEach((operator, keys) -> {
            if (keys.fields().isEmpty()) {
                throw new Malformed("The condition " + operator + " names no key.");
            }
            keys.fields()
                    .forEach((key, values) -> conditions.add(
                            new Condition(operator, ConditionKey.parse(key, kind), values.texts(), this::template)));
        });
        return List.copyOf(conditions);
    }

    private static PolicyJson required(Map<String, PolicyJson> fields, String name) {
        PolicyJson found = fields.get(name);
        if (found != null) {
            return found;
        }
        throw new Malformed("The element " + name + " is missing.");
    }

    private static void refuseOthers(Map<String, PolicyJson> fields, Set<String> known, String place) {
        for (String name : fields.keySet()) {
            if (!known.contains(name)) {
                throw new Malformed("The element " + name + " does not belong in " + place + ".");
            }
        }
    }
}
