package io.tarn.gateway.iam;

import java.net.InetSocketAddress;
import java.net.URI;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.client.builder.AwsClientBuilder;
import software.amazon.awssdk.awscore.client.builder.AwsSyncClientBuilder;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.iam.IamClient;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.sts.StsClient;

/** The AWS SDK's clients for one gateway. They never retry, so no failure is hidden. */
final class Clients {
    static final String IAM = "arn:aws:iam::000000000000:";
    static final String READ_ONLY = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess";

    private static final SdkHttpClient HTTP = Apache5HttpClient.create();

    final IamClient iam;
    final StsClient sts;
    final S3Client s3;
    final AwsCredentialsProvider keys;
    private final URI endpoint;

    Clients(URI endpoint, AwsCredentialsProvider keys) {
        this.endpoint = endpoint;
        this.keys = keys;
        iam = build(IamClient.builder());
        sts = build(StsClient.builder());
        s3 = build(S3Client.builder().forcePathStyle(true));
    }

    private <B extends AwsClientBuilder<B, C> & AwsSyncClientBuilder<B, C>, C> C build(B builder) {
        return builder.endpointOverride(endpoint)
                .region(Region.US_EAST_1)
                .credentialsProvider(keys)
                .httpClient(HTTP)
                .overrideConfiguration(config -> config.retryStrategy(AwsRetryStrategy.doNotRetry()))
                .build();
    }

    Clients as(AwsCredentials other) {
        return new Clients(endpoint, StaticCredentialsProvider.create(other));
    }

    Clients as(software.amazon.awssdk.services.sts.model.Credentials session) {
        return as(
                AwsSessionCredentials.create(session.accessKeyId(), session.secretAccessKey(), session.sessionToken()));
    }

    Clients at(InetSocketAddress gateway) {
        return new Clients(URI.create("http://127.0.0.1:" + gateway.getPort()), keys);
    }

    /** Makes a user with a key, and with an inline policy if there are statements. */
    Clients newUser(String name, String... statements) {
        iam.createUser(r -> r.userName(name));
        if (statements.length > 0) {
            iam.putUserPolicy(r -> r.userName(name).policyName("own").policyDocument(policy(statements)));
        }
        var key = iam.createAccessKey(r -> r.userName(name)).accessKey();
        return as(AwsBasicCredentials.create(key.accessKeyId(), key.secretAccessKey()));
    }

    /** Makes a role that may read every bucket, and returns its ARN. */
    String newRole(String name, String trust) {
        String arn = iam.createRole(r -> r.roleName(name).assumeRolePolicyDocument(trust))
                .role()
                .arn();
        iam.attachRolePolicy(r -> r.roleName(name).policyArn(READ_ONLY));
        return arn;
    }

    String accessKey() {
        return keys.resolveCredentials().accessKeyId();
    }

    String lists(String bucket) {
        return outcome(() -> s3.listObjectsV2(r -> r.bucket(bucket)));
    }

    /** "ok", or the error's code. */
    static String outcome(Runnable call) {
        try {
            call.run();
            return "ok";
        } catch (AwsServiceException e) {
            return e.awsErrorDetails().errorCode();
        }
    }

    /** Statements here have single quotes for JSON's double ones. */
    static String policy(String... statements) {
        return ("{'Version':'2012-10-17', 'Statement':[" + String.join(",", statements) + "]}").replace('\'', '"');
    }

    static String allow(String action, String resource) {
        return "{'Effect':'Allow','Action':'" + action + "','Resource':'" + resource + "'}";
    }

    static String trust(String principal) {
        return policy("{'Effect':'Allow','Action':'sts:AssumeRole','Principal':{'AWS':'" + principal + "'}}");
    }
}
