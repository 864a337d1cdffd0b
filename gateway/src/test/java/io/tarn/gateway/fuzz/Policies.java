package io.tarn.gateway.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.gateway.policy.Policy;
import io.tarn.gateway.policy.Question;
import io.tarn.gateway.policy.Subject;
import io.tarn.gateway.testing.TestUsers;
import java.util.List;

/** Policies. One that is accepted must also answer questions. The first byte chooses its kind. */
final class Policies {
    private record Ann(List<String> ownNames, List<String> accountNames) implements Subject {}

    private static final Subject ANN =
            new Ann(List.of(Subject.ANYONE, "AWS:arn:aws:iam::000000000000:user/ann"), List.of("AWS:000000000000"));
    private static final List<String> FACTS = List.of("ann", "5", "10.0.0.1", "2026-03-01T00:00:00Z", "true", "");

    private Policies() {}

    static List<String> seeds() {
        String read = TestUsers.allow("s3:Get* s3:ListBucket", "b b/${aws:username}/?*");
        return List.of(
                seed(
                        Policy.Kind.IDENTITY,
                        TestUsers.when(read, "ForAnyValue:StringLikeIfExists", "s3:prefix", "${aws:userid}/*"),
                        TestUsers.when(read, "NumericLessThan", "s3:max-keys", "10.5"),
                        TestUsers.when(read, "DateGreaterThan", "aws:CurrentTime", "2026-01-01T00:00:00Z"),
                        TestUsers.when(read, "ArnLike", "aws:PrincipalArn", "arn:aws:iam::*:user/a*"),
                        "'Sid':'x','Effect':'Deny','NotAction':'s3:*','NotResource':'arn:aws:s3:::b/${*}'"),
                seed(
                        Policy.Kind.BUCKET,
                        TestUsers.toAnyone(TestUsers.when(read, "IpAddress", "aws:SourceIp", "10.0.0.0/8")),
                        TestUsers.toAnyone(TestUsers.when(read, "NotIpAddress", "aws:SourceIp", "2001:db8::/32")),
                        TestUsers.toAnyone(TestUsers.when(read, "Bool", "aws:SecureTransport", "true")),
                        TestUsers.toAnyone(TestUsers.when(read, "Null", "s3:ExistingObjectTag/a", "false"))),
                seed(
                        Policy.Kind.TRUST,
                        "'Effect':'Allow','Action':'sts:AssumeRole',"
                                + "'Principal':{'AWS':['arn:aws:iam::000000000000:user/ann']}"));
    }

    private static String seed(Policy.Kind kind, String... statements) {
        return kind.name().charAt(0) + TestUsers.policy(statements);
    }

    static void evaluate(String input) {
        Policy.Kind kind = input.startsWith("B")
                ? Policy.Kind.BUCKET
                : input.startsWith("T") ? Policy.Kind.TRUST : Policy.Kind.IDENTITY;
        String text = new String(input.substring(Math.min(1, input.length())).getBytes(ISO_8859_1), UTF_8);
        Policy policy = Policy.parse(text, kind);
        try {
            policy.isPublic();
            policy.principalArns();
            for (String fact : FACTS) {
                for (String action : List.of("s3:GetObject", "sts:AssumeRole")) {
                    policy.evaluate(new Question(ANN, action, "arn:aws:s3:::b/ann/k", false, _ -> List.of(fact)));
                    policy.evaluate(new Question(ANN, action, "arn:aws:s3:::b/", true, _ -> List.of(fact)));
                }
            }
        } catch (Policy.Malformed late) {
            throw new AssertionError("refused after it was accepted", late);
        }
        if (kind == Policy.Kind.BUCKET) {
            policy.checkConfinedTo("arn:aws:s3:::b");
        }
    }
}
