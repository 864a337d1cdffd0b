package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.crypto.DataKey;
import io.tarn.objects.crypto.Protection;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A bucket's default encryption. */
record EncryptionOperations(ObjectStore store) {
    private static final String ROOT = "ServerSideEncryptionConfiguration";
    private static final String BY_DEFAULT = "ApplyServerSideEncryptionByDefault";
    private static final String BUCKET_KEY = "BucketKeyEnabled";
    private static final String BLOCKED = "BlockedEncryptionTypes";
    private static final XmlSetting<Rule> SETTING = new XmlSetting<>("encryption", ROOT, Rule::of);

    /** @param bucketKey asks to spare calls to a key service, and the keyring makes none either way */
    private record Rule(
            @Nullable String algorithm,
            @Nullable String keyId,
            Protection protection,
            boolean bucketKey,
            List<String> blocked) {
        static Rule of(XmlElement configuration) {
            if (configuration.children().size() != 1
                    || configuration.all("Rule").isEmpty()) {
                throw XmlElement.malformed("it must have one Rule");
            }
            XmlElement rule = Fields.only(configuration.children().getFirst(), BY_DEFAULT, BUCKET_KEY, BLOCKED);
            XmlElement byDefault = Fields.child(rule, BY_DEFAULT, "SSEAlgorithm", "KMSMasterKeyID");
            String algorithm = byDefault == null
                    ? null
                    : byDefault.required("SSEAlgorithm").strip();
            String keyId = byDefault == null ? null : byDefault.optional("KMSMasterKeyID");
            String bucketKey = rule.optional(BUCKET_KEY);
            return new Rule(
                    algorithm,
                    keyId,
                    Sse.protection(algorithm, keyId, null),
                    bucketKey != null && Boolean.parseBoolean(bucketKey.strip()),
                    blockedIn(rule));
        }

        private static List<String> blockedIn(XmlElement rule) {
            List<String> types = rule.all(BLOCKED).stream()
                    .flatMap(list -> Fields.only(list, "EncryptionType").children().stream())
                    .map(type -> type.text().strip())
                    .toList();
            if (!Set.of("SSE-C", "NONE").containsAll(types)) {
                throw XmlElement.malformed("an EncryptionType is SSE-C or NONE");
            }
            return types;
        }
    }

    /** How a new object is protected: as its request asks, or else as its bucket does. */
    Protection ofNewObject(Call call) {
        Protection asked = Sse.asked(call);
        if (!asked.equals(Protection.NONE) && !asked.needsCustomerKey()) {
            return asked;
        }
        Rule rule = SETTING.of(store, call.bucket());
        if (rule == null) {
            return asked;
        }
        if (asked.needsCustomerKey() && rule.blocked().contains("SSE-C")) {
            throw S3Error.AccessDenied.because("This bucket has blocked uploads with customer keys (SSE-C).");
        }
        return asked.needsCustomerKey() ? asked : rule.protection();
    }

    /** For an object that no request asks for. */
    Protection ofBucket(String bucket) {
        Rule rule = SETTING.of(store, bucket);
        return rule == null ? Protection.NONE : rule.protection();
    }

    @Nullable
    DataKey newKey(Call call) {
        return store.keyring().newKey(ofNewObject(call), Sse.customerKey(call));
    }

    void getBucketEncryption(Call call) {
        Rule rule = SETTING.of(store, call.bucket());
        if (rule == null) {
            throw S3Error.ServerSideEncryptionConfigurationNotFoundError.because(
                    "The server side encryption configuration was not found.");
        }
        XmlWriter xml = new XmlWriter(ROOT).start("Rule");
        if (rule.algorithm() != null) {
            xml.start(BY_DEFAULT)
                    .add("SSEAlgorithm", rule.algorithm())
                    .add("KMSMasterKeyID", rule.keyId())
                    .end();
        }
        xml.add(BUCKET_KEY, rule.bucketKey());
        if (!rule.blocked().isEmpty()) {
            xml.start(BLOCKED);
            rule.blocked().forEach(type -> xml.add("EncryptionType", type));
            xml.end();
        }
        call.reply(xml.end());
    }

    /** As on AWS, the key need not exist yet. Uploads fail until it does. */
    void putBucketEncryption(Call call) {
        SETTING.put(store, call);
    }

    void deleteBucketEncryption(Call call) {
        SETTING.delete(store, call);
    }
}
