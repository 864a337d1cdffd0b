package io.tarn.gateway.iam;

import io.tarn.gateway.proto.Entity;
import io.tarn.gateway.proto.PolicyVersion;
import java.util.Collection;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The managed policies that every store has, under the ARNs that they have on AWS. */
final class BuiltInPolicies {
    private static final Map<String, Entity> BY_ARN = Stream.of(
                    allowing("AdministratorAccess", "*"),
                    allowing("AmazonS3FullAccess", "s3:*"),
                    allowing("AmazonS3ReadOnlyAccess", "s3:Get* s3:List*"),
                    allowing("IAMFullAccess", "iam:*"),
                    allowing("IAMReadOnlyAccess", "iam:Get* iam:List*"))
            .collect(Collectors.toUnmodifiableMap(Entity::getArn, policy -> policy));

    private BuiltInPolicies() {}

    static @Nullable Entity find(String arn) {
        return BY_ARN.get(arn);
    }

    static Collection<Entity> all() {
        return BY_ARN.values();
    }

    static String document(String statements) {
        return "{\"Version\":\"2012-10-17\",\"Statement\":[" + statements + "]}";
    }

    /** Takes words between spaces, which need no escaping. */
    static String allow(String actions, String resources) {
        return "{\"Effect\":\"Allow\",\"Action\":[\"%s\"],\"Resource\":[\"%s\"]}"
                .formatted(actions.replace(" ", "\",\""), resources.replace(" ", "\",\""));
    }

    private static Entity allowing(String name, String actions) {
        return Entity.newBuilder()
                .setName(name)
                .setPath("/")
                .setArn("arn:aws:iam::aws:policy/" + name)
                .setId("ANPA" + name.toUpperCase(Locale.ROOT))
                .addVersions(PolicyVersion.newBuilder().setNumber(1).setDocument(document(allow(actions, "*"))))
                .setDefaultVersion(1)
                .build();
    }
}
