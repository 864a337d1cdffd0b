package io.tarn.gateway.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.tarn.gateway.auth.Credentials;
import java.net.URLEncoder;
import java.util.Arrays;

/** Users made through the IAM API, and short ways to write their policies. Single quotes stand for double ones. */
public record TestUsers(TestGateway tarn) {
    public Credentials create(String name, String... statements) {
        call("CreateUser", "UserName=" + name);
        if (statements.length > 0) {
            grant(name, statements);
        }
        RawReply keys = call("CreateAccessKey", "UserName=" + name);
        return new Credentials(keys.one("AccessKeyId"), keys.one("SecretAccessKey"));
    }

    /** Replaces the user's policy. */
    public void grant(String name, String... statements) {
        call(
                "PutUserPolicy",
                "UserName=" + name + "&PolicyName=test&PolicyDocument=" + URLEncoder.encode(policy(statements), UTF_8));
    }

    public RawReply call(String action, String parameters) {
        return query(tarn.raw("POST", "/"), "iam", action, parameters).send().expect(200);
    }

    public static RawRequest query(RawRequest post, String service, String action, String parameters) {
        String version = service.equals("iam") ? "2010-05-08" : "2011-06-15";
        return post.forService(service)
                .header("content-type", "application/x-www-form-urlencoded")
                .hashedBody(
                        "Action=" + action + "&Version=" + version + (parameters.isEmpty() ? "" : "&" + parameters));
    }

    public static String policy(String... statements) {
        return ("{'Version':'2012-10-17','Statement':[{" + String.join("},{", statements) + "}]}").replace('\'', '"');
    }

    /** The actions and the resources are separated by spaces. A resource but {@code *} lacks S3's ARN prefix. */
    public static String allow(String actions, String resources) {
        return "'Effect':'Allow','Action':" + list("", actions) + ",'Resource':" + list("arn:aws:s3:::", resources);
    }

    public static String deny(String actions, String resources) {
        return allow(actions, resources).replace("'Allow'", "'Deny'");
    }

    public static String toAnyone(String statement) {
        return statement + ",'Principal':'*'";
    }

    public static String when(String statement, String operator, String key, String value) {
        return statement + ",'Condition':{'%s':{'%s':'%s'}}".formatted(operator, key, value);
    }

    private static String list(String prefix, String words) {
        return Arrays.stream(words.split(" ", 0))
                .map(word -> word.equals("*") ? word : prefix + word)
                .collect(joining("','", "['", "']"));
    }
}
