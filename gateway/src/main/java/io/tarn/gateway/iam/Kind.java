package io.tarn.gateway.iam;

import io.tarn.gateway.auth.Identity;
import io.tarn.gateway.proto.Entity;
import java.time.Instant;
import java.util.List;

/** The kinds of stored record. The API names each kind's actions and parameters after its noun. */
enum Kind {
    USER("User", "user", "AIDA"),
    GROUP("Group", "group", "AGPA"),
    ROLE("Role", "role", "AROA"),
    POLICY("Policy", "policy", "ANPA"),
    PROVIDER("OpenIDConnectProvider", "oidc-provider", "AOPA"),
    /** Leads to a user from one of its access keys, or from its ID. */
    INDEX("", "index", "");

    /** Those that policies are given to. */
    static final List<Kind> HOLDERS = List.of(USER, GROUP, ROLE);

    final String noun;
    final String word;
    private final String idPrefix;

    Kind(String noun, String word, String idPrefix) {
        this.noun = noun;
        this.word = word;
        this.idPrefix = idPrefix;
    }

    /** The parameter that says which one an action is about. */
    String parameter() {
        return noun + (HOLDERS.contains(this) ? "Name" : "Arn");
    }

    String arn(String path, String name) {
        return Identity.IAM_ARN + word + path + name;
    }

    /** Where to look for what has this ARN. A provider's name holds slashes of its own. */
    String nameIn(String arn) {
        return arn.substring((this == PROVIDER ? arn.indexOf('/') : arn.lastIndexOf('/')) + 1);
    }

    Entity.Builder newEntity(String path, String name, Instant now) {
        return Entity.newBuilder()
                .setName(name)
                .setPath(path)
                .setArn(arn(path, name))
                .setId(Secrets.newId(idPrefix))
                .setCreatedSeconds(now.getEpochSecond());
    }

    IamError.Refusal missing(String name) {
        return IamError.NoSuchEntity.because("The " + word + " " + name + " cannot be found.");
    }
}
