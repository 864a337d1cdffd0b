package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.crypto.BucketEncryption;
import io.tarn.objects.crypto.DataKey;
import io.tarn.objects.crypto.Protection;
import io.tarn.objects.proto.DefaultEncryption;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A bucket's default encryption. */
record EncryptionOperations(ObjectStore store) {
    private static final String ROOT = "ServerSideEncryptionConfiguration";
    private static final String BY_DEFAULT = "ApplyServerSideEncryptionByDefault";
    private static final String BUCKET_KEY = "BucketKeyEnabled";
    private static final String BLOCKED = "BlockedEncryptionTypes";
    private static final int MAX_BYTES = 64 << 10;

    private static DefaultEncryption parse(XmlElement configuration) {
        if (configuration.children().size() != 1 || configuration.all("Rule").isEmpty()) {
            throw XmlElement.malformed("it must have one Rule");
        }
        XmlElement rule = Fields.only(configuration.children().getFirst(), BY_DEFAULT, BUCKET_KEY, BLOCKED);
        String bucketKey = rule.optional(BUCKET_KEY);
        DefaultEncryption.Builder parsed = DefaultEncryption.newBuilder()
                .setBucketKey(bucketKey != null && Boolean.parseBoolean(bucketKey.strip()))
                .addAllBlocked(blockedIn(rule));
        XmlElement byDefault = Fields.child(rule, BY_DEFAULT, "SSEAlgorithm", "KMSMasterKeyID");
        if (byDefault != null) {
            String algorithm = byDefault.required("SSEAlgorithm").strip();
            String keyId = byDefault.optional("KMSMasterKeyID");
            Protection protection = Sse.protection(algorithm, keyId, null);
            parsed.setAlgorithm(algorithm).setMode(protection.mode()).setKeyName(protection.keyName());
            if (keyId != null) {
                parsed.setKeyId(keyId);
            }
        }
        return parsed.build();
    }

    private static List<String> blockedIn(XmlElement rule) {
        List<String> types = rule.all(BLOCKED).stream()
                .flatMap(list -> Fields.only(list, "EncryptionType").children().stream())
                .map(type -> type.text().strip())
                .distinct()
                .toList();
        if (!Set.of("SSE-C", "NONE").containsAll(types)) {
            throw XmlElement.malformed("an EncryptionType is SSE-C or NONE");
        }
        return types;
    }

    private BucketEncryption setting(Call call) {
        return new BucketEncryption(store.namespace().buckets(), call.bucket());
    }

    /** How a new object is protected: as its request asks, or else as its bucket does. */
    Protection ofNewObject(Call call) {
        Protection asked = Sse.asked(call);
        if (!asked.equals(Protection.NONE) && !asked.needsCustomerKey()) {
            return asked;
        }
        DefaultEncryption rule = setting(call).get();
        if (rule == null) {
            return asked;
        }
        if (asked.needsCustomerKey() && rule.getBlockedList().contains("SSE-C")) {
            throw S3Error.AccessDenied.because("This bucket has blocked uploads with customer keys (SSE-C).");
        }
        return asked.needsCustomerKey() ? asked : BucketEncryption.protectionOf(rule);
    }

    @Nullable
    DataKey newKey(Call call) {
        return store.keyring().newKey(ofNewObject(call), Sse.customerKey(call));
    }

    void getBucketEncryption(Call call) {
        DefaultEncryption rule = setting(call).get();
        if (rule == null) {
            throw S3Error.ServerSideEncryptionConfigurationNotFoundError.because(
                    "The server side encryption configuration was not found.");
        }
        XmlWriter xml = new XmlWriter(ROOT).start("Rule");
        if (!rule.getAlgorithm().isEmpty()) {
            xml.start(BY_DEFAULT)
                    .add("SSEAlgorithm", rule.getAlgorithm())
                    .add("KMSMasterKeyID", rule.hasKeyId() ? rule.getKeyId() : null)
                    .end();
        }
        xml.add(BUCKET_KEY, rule.getBucketKey());
        if (!rule.getBlockedList().isEmpty()) {
            xml.start(BLOCKED);
            rule.getBlockedList().forEach(type -> xml.add("EncryptionType", type));
            xml.end();
        }
        call.reply(xml.end());
    }

    /** As on AWS, the key need not exist yet. Uploads fail until it does. */
    void putBucketEncryption(Call call) {
        if (call.body().length > MAX_BYTES) {
            throw S3Error.MaxMessageLengthExceeded.because("A " + ROOT + " may have at most 64 KiB.");
        }
        setting(call).set(parse(XmlElement.parse(call.body(), ROOT)));
        call.exchange().reply(200);
    }

    void deleteBucketEncryption(Call call) {
        setting(call).set(null);
        call.exchange().reply(204);
    }
}
