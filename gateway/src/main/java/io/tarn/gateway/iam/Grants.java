package io.tarn.gateway.iam;

import io.tarn.gateway.policy.Policy;
import io.tarn.gateway.proto.Entity;
import io.tarn.gateway.protocol.UriCodec;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** The inline and attached policies of users, groups and roles alike. */
final class Grants {
    private static final int MAX_INLINE_CHARS = 10_240;
    private static final int MAX_ATTACHED = 20;

    private Grants() {}

    /** The document in the parameter, once it is known to be one that can be evaluated. */
    static Policy policy(Call call, String parameter, Policy.Kind kind) {
        try {
            return Policy.parse(call.parameters.text(parameter), kind);
        } catch (Policy.Malformed e) {
            throw IamError.MalformedPolicyDocument.because(String.valueOf(e.getMessage()));
        }
    }

    static void limitSize(Collection<String> documents, int maxChars, String what) {
        long chars = documents.stream()
                .flatMapToInt(String::chars)
                .filter(c -> !Character.isWhitespace(c))
                .count();
        Call.limit((int) chars, maxChars, "characters, not counting white space, for " + what);
    }

    /** IAM sends a document percent-encoded. */
    static void writeDocument(Call call, String element, String document) {
        call.xml.add(element, UriCodec.encodeComponent(document));
    }

    static void putInline(Call call, Kind kind, Entity holder) {
        String name = inlineName(call, holder);
        Entity.Builder changed = holder.toBuilder()
                .putInlinePolicies(
                        name,
                        policy(call, "PolicyDocument", Policy.Kind.IDENTITY).text());
        limitSize(changed.getInlinePoliciesMap().values(), MAX_INLINE_CHARS, "all inline policies of a " + kind.word);
        call.records.put(kind, changed);
    }

    static void getInline(Call call, Kind kind, Entity holder) {
        String name = existingInlineName(call, holder);
        call.xml.add(kind.parameter(), holder.getName()).add("PolicyName", name);
        writeDocument(call, "PolicyDocument", holder.getInlinePoliciesOrThrow(name));
    }

    static void deleteInline(Call call, Kind kind, Entity holder) {
        call.records.put(kind, holder.toBuilder().removeInlinePolicies(existingInlineName(call, holder)));
    }

    static void listInline(Call call, Kind kind, Entity holder) {
        call.page("PolicyNames", holder.getInlinePoliciesMap().keySet().stream(), Records::sortKey, call.xml::text);
    }

    static void attach(Call call, Kind kind, Entity holder) {
        String arn = call.records
                .getByArn(Kind.POLICY, call.parameters.text("PolicyArn"))
                .getArn();
        if (!holder.getAttachedArnsList().contains(arn)) {
            Call.limit(holder.getAttachedArnsCount() + 1, MAX_ATTACHED, "policies attached to a " + kind.word);
            call.records.put(kind, holder.toBuilder().addAttachedArns(arn));
        }
    }

    static void detach(Call call, Kind kind, Entity holder) {
        String arn = call.parameters.text("PolicyArn");
        if (!holder.getAttachedArnsList().contains(arn)) {
            throw IamError.NoSuchEntity.because("The policy " + arn + " is not attached to " + holder.getName() + ".");
        }
        List<String> rest = Entities.without(holder.getAttachedArnsList(), arn);
        call.records.put(kind, holder.toBuilder().clearAttachedArns().addAllAttachedArns(rest));
    }

    static void listAttached(Call call, Kind kind, Entity holder) {
        call.page(
                "AttachedPolicies",
                holder.getAttachedArnsList().stream()
                        .flatMap(arn -> Stream.ofNullable(call.records.findByArn(Kind.POLICY, arn)))
                        .filter(policy -> Entities.isUnderPrefix(call, policy)),
                ManagedPolicies::sortKey,
                policy -> call.xml.add("PolicyName", policy.getName()).add("PolicyArn", policy.getArn()));
    }

    /** As it is spelled in the record, if it is there. */
    private static String inlineName(Call call, Entity holder) {
        String name = call.parameters.text("PolicyName");
        return holder.getInlinePoliciesMap().keySet().stream()
                .filter(name::equalsIgnoreCase)
                .findAny()
                .orElse(name);
    }

    private static String existingInlineName(Call call, Entity holder) {
        String name = inlineName(call, holder);
        if (!holder.containsInlinePolicies(name)) {
            throw Kind.POLICY.missing(name);
        }
        return name;
    }
}
