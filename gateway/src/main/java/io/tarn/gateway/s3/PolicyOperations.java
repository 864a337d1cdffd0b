package io.tarn.gateway.s3;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.gateway.access.BucketRules;
import io.tarn.gateway.access.Need;
import io.tarn.gateway.access.PublicAccessBlock;
import io.tarn.gateway.access.PublicAccessBlock.Flag;
import io.tarn.gateway.auth.Identities;
import io.tarn.gateway.policy.Policy;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.Text;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.Namespace;
import java.nio.ByteBuffer;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** A bucket's policy and its public access block. */
record PolicyOperations(Namespace namespace, Identities identities) {
    private static final String BLOCK_ROOT = "PublicAccessBlockConfiguration";

    void getBucketPolicy(Call call) {
        Policy policy = call.rules().policy();
        if (policy == null) {
            throw S3Error.NoSuchBucketPolicy.because("The bucket has no policy.");
        }
        call.exchange().reply(200, "application/json", UTF_8.encode(policy.text()));
    }

    void putBucketPolicy(Call call) {
        if (Boolean.parseBoolean(call.request().amz("x-amz-confirm-remove-self-bucket-access"))) {
            throw S3Exception.notImplemented("locking root out of a bucket's policy");
        }
        BucketRules rules = call.rules();
        Policy policy = parse(call);
        if (policy.isPublic() && rules.blocks(Flag.BlockPublicPolicy, namespace)) {
            throw S3Error.AccessDenied.because("Access Denied: the BlockPublicPolicy setting forbids public policies.");
        }
        namespace
                .buckets()
                .putSetting(call.bucket(), BucketRules.POLICY, BucketRules.encodePolicy(policy, idsOf(policy)));
        call.exchange().reply(204);
    }

    private static Policy parse(Call call) {
        String text = Text.utf8(ByteBuffer.wrap(call.body()))
                .orElseThrow(() -> S3Error.MalformedPolicy.because("The policy is not UTF-8."));
        try {
            Policy policy = Policy.parse(text, Policy.Kind.BUCKET);
            policy.checkConfinedTo(Need.S3_ARN + call.bucket());
            return policy;
        } catch (Policy.Malformed e) {
            throw S3Error.MalformedPolicy.because(String.valueOf(e.getMessage()));
        }
    }

    private Map<String, String> idsOf(Policy policy) {
        Map<String, String> ids = new HashMap<>();
        for (String arn : policy.principalArns()) {
            String id = identities.idOf(arn);
            if (id != null) {
                ids.put(arn, id);
            } else if (!arn.endsWith(":root") && !arn.startsWith("arn:aws:sts:")) {
                throw S3Error.MalformedPolicy.because("Invalid principal in policy: there is no " + arn + ".");
            }
        }
        return ids;
    }

    void getBucketPolicyStatus(Call call) {
        BucketRules rules = call.rules();
        call.reply(new XmlWriter("PolicyStatus")
                .add("IsPublic", rules.policyIsPublic() || rules.acl().isPublic()));
    }

    void getPublicAccessBlock(Call call) {
        PublicAccessBlock block = call.rules().block();
        if (block == null) {
            throw S3Error.NoSuchPublicAccessBlockConfiguration.because("The bucket has no public access block.");
        }
        XmlWriter xml = new XmlWriter(BLOCK_ROOT);
        for (Flag flag : Flag.values()) {
            xml.add(flag.name(), block.has(flag));
        }
        call.reply(xml);
    }

    void putPublicAccessBlock(Call call) {
        Set<Flag> flags = EnumSet.noneOf(Flag.class);
        for (XmlElement setting : call.document(BLOCK_ROOT).children()) {
            try {
                Flag flag = Flag.valueOf(setting.name());
                switch (setting.text().strip().toLowerCase(Locale.ROOT)) {
                    case "true" -> flags.add(flag);
                    case "false" -> {}
                    default -> throw XmlElement.malformed(flag + " must be true or false");
                }
            } catch (IllegalArgumentException e) {
                throw XmlElement.malformed(setting.name() + " is not part of a public access block");
            }
        }
        namespace.buckets().putSetting(call.bucket(), BucketRules.BLOCK, new PublicAccessBlock(flags).encode());
        call.exchange().reply(200);
    }

    Consumer<Call> remover(String setting) {
        return call -> {
            namespace.buckets().putSetting(call.bucket(), setting, null);
            call.exchange().reply(204);
        };
    }
}
