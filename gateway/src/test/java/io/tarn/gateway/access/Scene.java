package io.tarn.gateway.access;

import io.tarn.gateway.admin.AdminApi;
import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.TestGateway;
import io.tarn.gateway.testing.TestUsers;
import java.util.Arrays;

/** The steps that tests of access share. In their texts, {@code @} is the test's bucket; a null caller is nobody. */
record Scene(TestGateway tarn) {
    String fill(String text) {
        return text.replace("@", tarn.bucket());
    }

    /** Has the bucket's name. */
    Credentials user(String... statements) {
        return new TestUsers(tarn)
                .create(tarn.bucket(), Arrays.stream(statements).map(this::fill).toArray(String[]::new));
    }

    void grant(String... statements) {
        new TestUsers(tarn)
                .grant(tarn.bucket(), Arrays.stream(statements).map(this::fill).toArray(String[]::new));
    }

    RawReply putPolicy(String... statements) {
        return tarn.request("PUT", "?policy")
                .body(fill(TestUsers.policy(statements)))
                .send();
    }

    /** The line is a method and a path. Headers are names and values in turn. */
    RawReply send(Credentials caller, String line, String... headers) {
        String[] words = fill(line).split(" ", 3);
        var request = tarn.raw(words[0], "/" + words[1]).as(caller).body(words.length > 2 ? words[2] : "");
        for (int i = 0; i < headers.length; i += 2) {
            request.header(headers[i], fill(headers[i + 1]));
        }
        return request.send();
    }

    RawReply root(String line, String... headers) {
        return send(TestGateway.ROOT, line, headers);
    }

    RawReply admin(Credentials caller, String route, String json) {
        return tarn.raw("POST", AdminApi.PATH + route)
                .as(caller)
                .hashedBody(fill(json).replace('\'', '"'))
                .send();
    }
}
