package io.tarn.gateway.policy;

import static io.tarn.gateway.testing.TestUsers.allow;
import static io.tarn.gateway.testing.TestUsers.deny;
import static io.tarn.gateway.testing.TestUsers.policy;
import static io.tarn.gateway.testing.TestUsers.toAnyone;
import static io.tarn.gateway.testing.TestUsers.when;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.gateway.policy.Policy.Kind;
import io.tarn.gateway.testing.Mutations;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PolicyTest {
    private static final String ARN = "arn:aws:s3:::";
    private static final String ANN = "arn:aws:iam::000000000000:user/ann";
    private static final String READ = allow("s3:GetObject", "*");

    private record Names(List<String> ownNames, List<String> accountNames) implements Subject {}

    private static final Subject AS_ANN =
            new Names(List.of(Subject.ANYONE, "AWS:" + ANN, "Id:1"), List.of("AWS:000000000000"));

    private static Verdict ask(Policy policy, String resource, boolean everyBelow, Facts facts) {
        return policy.evaluate(new Question(AS_ANN, "s3:GetObject", ARN + resource, everyBelow, facts));
    }

    private static Verdict ask(String resource, Facts facts, String... statements) {
        return ask(Policy.parse(policy(statements), Kind.IDENTITY), resource, false, facts);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            StringEquals                 | a            | a            | true
            StringEquals                 | a            | A            | false
            StringEquals                 | a*           | ab           | false
            StringEquals                 | a            |              | false
            StringEqualsIfExists         | a            |              | true
            StringEqualsIfExists         | a            | b            | false
            StringNotEquals              | a','b        | b            | false
            StringNotEquals              | a','b        | c            | true
            StringNotEquals              | a            |              | true
            StringEqualsIgnoreCase       | a            | A            | true
            StringNotEqualsIgnoreCase    | a            | A            | false
            StringLike                   | a?c*         | abcd         | true
            StringLike                   | a${*}        | ab           | false
            StringLike                   | a${*}        | a*           | true
            StringNotLike                | a*           | ab           | false
            ArnLike                      | arn:*:user/? | arn:x:user/a | true
            ForAllValues:StringEquals    | a','b        | a b          | true
            ForAllValues:StringEquals    | a','b        | a c          | false
            ForAllValues:StringEquals    | a            |              | true
            ForAllValues:StringNotEquals | a            | a c          | false
            ForAnyValue:StringEquals     | a            | c a          | true
            ForAnyValue:StringEquals     | a            |              | false
            ForAnyValue:StringNotEquals  | a            | a c          | true
            ForAnyValue:StringNotEquals  | a            |              | false
            NumericEquals                | 10           | 10.0         | true
            NumericNotEquals             | 10           | 9            | true
            NumericLessThan              | 10           | 9            | true
            NumericLessThan              | 10           | ten          | false
            NumericLessThanEquals        | 10           | 10           | true
            NumericGreaterThan           | 10           | 10           | false
            NumericGreaterThanEquals     | 1.2          | 1.3          | true
            DateEquals                   | 1970-01-02   | 86400        | true
            DateLessThan                 | 86400        | 1970-01-02T00:30:00+01:00 | true
            DateLessThanEquals           | 86400        | 86401        | false
            DateGreaterThan              | 86400        | 86400        | false
            DateGreaterThanEquals        | 86400        | 86400        | true
            Bool                         | True         | true         | true
            Bool                         | false        |              | false
            Null                         | true         |              | true
            Null                         | true         | a            | false
            Null                         | false        | a            | true
            IpAddress                    | 192.0.2.0/25 | 192.0.2.127  | true
            IpAddress                    | 192.0.2.0/25 | 192.0.2.128  | false
            IpAddress                    | 0.0.0.0/0    | ::1          | false
            IpAddress                    | 2001:db8::/32 | 2001:db8::5 | true
            NotIpAddress                 | 192.0.2.1    | 192.0.2.2    | true
            """)
    void conditionsHoldAsOnAws(String operator, String values, String actual, boolean holds) {
        String statement = READ + ",'Condition':{'" + operator + "':{'AWS:useragent':['" + values + "']}}";
        assertThat(ask("b/k", _ -> actual == null ? List.of() : List.of(actual.split(" ", 0)), statement))
                .isEqualTo(holds ? Verdict.ALLOW : Verdict.SILENT);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'Condition':{'BinaryEquals':{'aws:Referer':'a'}}           | BinaryEquals
            'Condition':{'NullIfExists':{'aws:Referer':'true'}}        | NullIfExists
            'Condition':{'ForAnyValue:IfExists':{'aws:Referer':'a'}}   | ForAnyValue:IfExists
            'Condition':{'StringEquals':{'aws:SourceVpc':'a'}}         | aws:SourceVpc
            'Condition':{'StringEquals':{'example.com:sub':'a'}}       | example.com:sub
            'Condition':{'StringEquals':{'aws:Referer':'${aws:odd}'}}  | aws:odd
            'Condition':{'StringEquals':{'aws:Referer':'${aws:userid'}} | closing brace
            'Condition':{'StringEquals':{'aws:Referer':null}}          | aws:Referer must not be null
            'Condition':{'StringEquals':{'aws:Referer':[]}}            | empty list
            'Condition':{'StringEquals':{}}                            | names no key
            'Condition':{'IpAddress':{'aws:SourceIp':'localhost'}}     | localhost
            'Condition':{'IpAddress':{'aws:SourceIp':'10.1/16'}}       | 10.1/16
            'Condition':{'DateLessThan':{'aws:CurrentTime':'1/2/30'}}  | 1/2/30
            'Condition':{'Bool':{'aws:SecureTransport':'no'}}          | 'no'
            'Condition':[[[[[[[[[]]]]]]]]]                             | nesting
            'Conditions':{}                                            | Conditions
            'Principal':'*'                                            | Principal
            'Effect':'Deny'                                            | Duplicate
            'NotAction':'s3:*'                                         | both Action and NotAction
            """)
    void whatCannotBeEvaluatedIsNamed(String addition, String named) {
        expectRefusal(policy(READ + "," + addition), Kind.IDENTITY, named);
    }

    @Test
    void eachKindHasItsOwnElements() {
        expectRefusal(policy(READ), Kind.BUCKET, "Principal is missing");
        expectRefusal(policy(toAnyone(READ)), Kind.TRUST, "Resource");
        expectRefusal(policy(READ + ",'NotPrincipal':'*'"), Kind.BUCKET, "only with Deny");
        expectRefusal(policy(READ + ",'Principal':{'AWS':'" + ANN + "*'}"), Kind.BUCKET, "ann*");
        expectRefusal(policy(toAnyone(allow("iam:*", "b"))), Kind.BUCKET, "iam:*");
        expectRefusal(policy(deny("s3:*", "b--snap-v1/*")), Kind.IDENTITY, "names a snapshot");
        expectRefusal(policy(allow("s3:*", "b".repeat(21_000))), Kind.IDENTITY, "20 KiB");
    }

    private static void expectRefusal(String text, Kind kind, String named) {
        assertThatThrownBy(() -> Policy.parse(text, kind))
                .isInstanceOf(Policy.Malformed.class)
                .hasMessageContaining(named);
    }

    @Test
    void aFileSavedOnWindowsReadsTheSame() {
        String text = policy(READ).replace(",", ",\r\n") + "\r\n\r\n";
        Policy policy = Policy.parse("\uFEFF" + text, Kind.IDENTITY);
        assertThat(ask(policy, "b/k", false, _ -> List.of())).isEqualTo(Verdict.ALLOW);
        assertThat(policy.text()).isEqualTo(text);
    }

    @Test
    void aVariableIsTextAndMatchesNothingWithoutAValue() {
        String home = allow("s3:GetObject", "b/${aws:username}/*");
        assertThat(ask("b/ann/k", _ -> List.of("ann"), home)).isEqualTo(Verdict.ALLOW);
        assertThat(ask("b/ann/k", _ -> List.of("*"), home)).isEqualTo(Verdict.SILENT);
        assertThat(ask("b//k", _ -> List.of(), home)).isEqualTo(Verdict.SILENT);
        String withDefault = policy(home).replace("username", "username, 'guest'");
        assertThat(ask(Policy.parse(withDefault, Kind.IDENTITY), "b/guest/k", false, _ -> List.of()))
                .isEqualTo(Verdict.ALLOW);
        Policy old = Policy.parse(policy(home).replace("2012", "2008"), Kind.IDENTITY);
        assertThat(ask(old, "b/ann/k", false, _ -> List.of("ann"))).isEqualTo(Verdict.SILENT);
    }

    @ParameterizedTest
    @CsvSource({
        "Allow, Principal, " + ANN + ", 1, ALLOW",
        "Allow, Principal, " + ANN + ", 2, SILENT",
        "Allow, Principal, 000000000000, 1, DELEGATE",
        "Allow, Principal, 111111111111, 1, SILENT",
        "Deny, Principal, 000000000000, 1, DENY",
        "Deny, Principal, " + ANN + ", 2, DENY",
        "Deny, NotPrincipal, " + ANN + ", 1, SILENT",
        "Deny, NotPrincipal, " + ANN + ", 2, DENY",
        "Deny, NotPrincipal, 000000000000, 1, DENY"
    })
    void aGrantIsTiedToWhoHadTheName(String effect, String element, String name, String idThen, Verdict verdict) {
        String statement = READ.replace("Allow", effect) + ",'" + element + "':{'AWS':'" + name + "'}";
        Policy policy = Policy.parse(policy(statement), Kind.BUCKET).bound(Map.of(ANN, idThen));
        assertThat(ask(policy, "b/k", false, _ -> List.of())).isEqualTo(verdict);
    }

    @ParameterizedTest
    @CsvSource({
        "IpAddress, aws:SourceIp, 10.0.0.0/8, false",
        "IpAddress, aws:SourceIp, 0.0.0.0/1, true",
        "NotIpAddress, aws:SourceIp, 10.0.0.0/8, true",
        "StringEquals, aws:userid, AIDA1, false",
        "StringEquals, aws:userid, anonymous, true",
        "StringEqualsIfExists, aws:PrincipalArn, " + ANN + ", true",
        "ArnLike, aws:PrincipalArn, *, true",
        "StringEquals, aws:Referer, secret, true"
    })
    void onlyFixedCallersAreNotThePublic(String operator, String key, String value, boolean isPublic) {
        assertThat(Policy.parse(policy(when(toAnyone(READ), operator, key, value)), Kind.BUCKET)
                        .isPublic())
                .isEqualTo(isPublic);
    }

    @Test
    void aKeyIsAskedForOnlyWhenItsStatementApplies() {
        Facts never = key -> {
            throw new AssertionError(key);
        };
        String elsewhere = when(deny("s3:GetObject", "other/*"), "Bool", "aws:SecureTransport", "false");
        String otherAction = when(deny("s3:PutObject", "*"), "Bool", "aws:SecureTransport", "false");
        assertThat(ask("b/k", never, elsewhere, otherAction, READ)).isEqualTo(Verdict.ALLOW);
    }

    @Test
    void manyStarsDoNotMultiplyTheWork() {
        assertThat(Glob.of("*a".repeat(500) + "b").matches("a".repeat(1024))).isFalse();
    }

    @Property(seed = "1", tries = 3000)
    void wildcardsAgreeWithRegularExpressions(@ForAll("patterns") String pattern, @ForAll("keys") String key) {
        assertThat(Glob.of(pattern).matches(key))
                .isEqualTo(key.matches(pattern.replace("*", ".*").replace('?', '.')));
    }

    @Property(seed = "2", tries = 300)
    void theStrongestStatementWinsInAnyOrder(
            @ForAll("statements") List<String> statements, @ForAll("keys") String key, @ForAll Random random) {
        Facts facts = _ -> List.of("a");
        List<Verdict> alone =
                statements.stream().map(each -> ask("b/" + key, facts, each)).toList();
        List<String> shuffled = new ArrayList<>(statements);
        Collections.shuffle(shuffled, random);
        assertThat(ask("b/" + key, facts, shuffled.toArray(String[]::new)))
                .isEqualTo(
                        alone.contains(Verdict.DENY)
                                ? Verdict.DENY
                                : alone.contains(Verdict.ALLOW) ? Verdict.ALLOW : Verdict.SILENT);
    }

    @Property(seed = "3", tries = 500)
    void aRightToAllUnderAPrefixHoldsForEachKeyWithAnyTags(
            @ForAll("statements") List<String> statements,
            @ForAll("keys") String prefix,
            @ForAll("keys") String rest,
            @ForAll boolean broad) {
        List<String> all = new ArrayList<>(statements);
        all.addAll(broad ? List.of(READ) : List.of());
        Policy policy = Policy.parse(policy(all.toArray(String[]::new)), Kind.IDENTITY);
        if (ask(policy, "b/" + prefix, true, _ -> null) == Verdict.ALLOW) {
            for (List<String> tag : List.of(List.<String>of(), List.of("a"), List.of("b"))) {
                assertThat(ask(policy, "b/" + prefix + rest, false, _ -> tag)).isEqualTo(Verdict.ALLOW);
            }
        }
    }

    @Property(seed = "4", tries = 3000)
    void aDamagedPolicyIsRefusedOrEvaluated(@ForAll Random random) {
        String text = Mutations.mutate(
                policy(
                        when(toAnyone(allow("s3:Get*", "b/${aws:username}/*")), "IpAddress", "aws:SourceIp", "::1/64"),
                        when(toAnyone(deny("*", "*")), "DateLessThanIfExists", "aws:CurrentTime", "2030-01-01")),
                random);
        try {
            assertThat(ask(Policy.parse(text, Kind.BUCKET), "b/k", false, _ -> List.of(text)))
                    .isNotEqualTo(Verdict.DELEGATE);
        } catch (Policy.Malformed e) {
            assertThat(e.getMessage()).isNotBlank();
        }
    }

    private static Arbitrary<String> words(int maxLength, String... symbols) {
        return Arbitraries.of(symbols).list().ofMaxSize(maxLength).map(parts -> String.join("", parts));
    }

    @Provide
    Arbitrary<String> patterns() {
        return words(5, "a", "b", "\uD83D\uDE00", "*", "?");
    }

    @Provide
    Arbitrary<String> keys() {
        return words(4, "a", "b", "\uD83D\uDE00");
    }

    @Provide
    Arbitrary<List<String>> statements() {
        return Combinators.combine(
                        Arbitraries.of("Allow", "Deny"),
                        Arbitraries.of("'Action':'s3:get*'", "'Action':'s3:Put*'", "'NotAction':'s3:Put*'"),
                        Arbitraries.of("Resource", "NotResource"),
                        patterns(),
                        Arbitraries.of("", "", "StringEquals", "StringNotEquals", "StringEqualsIfExists"))
                .as((effect, action, element, pattern, operator) -> {
                    String bare = "'Effect':'%s',%s,'%s':'%sb/%s'".formatted(effect, action, element, ARN, pattern);
                    return operator.isEmpty() ? bare : when(bare, operator, "s3:ExistingObjectTag/t", "a");
                })
                .list()
                .ofMinSize(1)
                .ofMaxSize(4);
    }
}
