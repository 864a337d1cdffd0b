package io.tarn.gateway.policy;

/**
 * What a policy is asked.
 *
 * @param everyBelow the question is about every resource that begins with {@code resource}: only a statement that
 *     covers them all allows, and one that may touch any denies
 */
public record Question(Subject subject, String action, String resource, boolean everyBelow, Facts facts) {}
