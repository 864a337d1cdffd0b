package io.tarn.gateway.s3;

import com.google.protobuf.ByteString;
import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.protocol.Digests;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.metadata.proto.Checksum;
import io.tarn.metadata.proto.Part;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Upload;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.crypto.CustomerKey;
import io.tarn.objects.crypto.DataKey;
import io.tarn.objects.crypto.NamedKeys;
import io.tarn.objects.crypto.Protection;
import java.util.Arrays;
import java.util.Base64;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The headers of server-side encryption. No message repeats a key, or what was sent as one. */
final class Sse {
    private static final String ALGORITHM = "x-amz-server-side-encryption";
    static final String KEY_ID = ALGORITHM + "-aws-kms-key-id";
    private static final String CONTEXT = ALGORITHM + "-context";
    private static final String AES256 = "AES256";
    private static final String KMS = "aws:kms";
    private static final int MAX_CONTEXT_CHARACTERS = 2048;
    private static final Pattern BEFORE_KEY_NAME = Pattern.compile("^(arn:[^/]*:(key|alias)/|alias/)");

    private record CustomerHeaders(String algorithm, String key, String md5) {
        CustomerHeaders(String prefix) {
            this(prefix + "algorithm", prefix + "key", prefix + "key-md5");
        }
    }

    private static final CustomerHeaders TARGET = new CustomerHeaders(ALGORITHM + "-customer-");
    private static final CustomerHeaders SOURCE =
            new CustomerHeaders("x-amz-copy-source-server-side-encryption-customer-");

    private Sse() {}

    /** What a write's own headers ask for. */
    static Protection asked(Call call) {
        S3Request request = call.request();
        Protection managed = protection(request.amz(ALGORITHM), request.amz(KEY_ID), request.amz(CONTEXT));
        if (customerKey(call) == null) {
            return managed;
        }
        if (!managed.equals(Protection.NONE)) {
            throw S3Error.InvalidArgument.because("A customer key cannot be combined with " + ALGORITHM + ".");
        }
        return Protection.CUSTOMER_KEY;
    }

    /** @param keyId a key's name, {@code alias/NAME}, or an ARN that ends in either */
    static Protection protection(@Nullable String algorithm, @Nullable String keyId, @Nullable String context) {
        if ("aws:kms:dsse".equals(algorithm)) {
            throw S3Exception.notImplemented("dual-layer encryption");
        }
        if (KMS.equals(algorithm)) {
            if (context != null && (context.length() > MAX_CONTEXT_CHARACTERS || decode(context).length == 0)) {
                throw S3Error.InvalidArgument.because(CONTEXT + " must be Base64, of at most 2,048 characters.");
            }
            return Protection.named(keyName(keyId == null ? "" : keyId), context == null ? "" : context);
        }
        if (algorithm != null && !algorithm.equals(AES256)) {
            throw S3Error.InvalidArgument.because("The encryption method must be AES256 or aws:kms.");
        }
        if ((keyId != null && !keyId.isEmpty()) || context != null) {
            throw S3Error.InvalidArgument.because("A KMS key or context needs the encryption method aws:kms.");
        }
        return algorithm == null ? Protection.NONE : Protection.STORE_KEY;
    }

    static String keyName(String keyId) {
        String name = BEFORE_KEY_NAME.matcher(keyId.strip()).replaceFirst("");
        return name.isEmpty() ? NamedKeys.DEFAULT : name;
    }

    static @Nullable CustomerKey customerKey(Call call) {
        return customerKey(call, TARGET);
    }

    static @Nullable CustomerKey sourceKey(Call call) {
        return customerKey(call, SOURCE);
    }

    /** The customer key of a request that only reads. */
    static @Nullable CustomerKey keyToRead(Call call) {
        if (call.request().amz(ALGORITHM) != null || call.request().amz(KEY_ID) != null) {
            throw S3Error.InvalidArgument.because(ALGORITHM + " is not supported for this operation.");
        }
        return customerKey(call);
    }

    private static @Nullable CustomerKey customerKey(Call call, CustomerHeaders names) {
        String algorithm = call.request().amz(names.algorithm());
        String key = call.request().amz(names.key());
        String md5 = call.request().amz(names.md5());
        if (algorithm == null && key == null && md5 == null) {
            return null;
        }
        if (!call.isConfidential()) {
            throw S3Error.InvalidArgument.because("A customer key (SSE-C) must be sent over HTTPS.");
        }
        if (algorithm == null || key == null || md5 == null) {
            throw S3Error.InvalidArgument.because(
                    "A customer key needs " + names.algorithm() + ", " + names.key() + " and " + names.md5() + ".");
        }
        if (!algorithm.equals(AES256)) {
            throw S3Error.InvalidEncryptionAlgorithmError.because(names.algorithm() + " must be AES256.");
        }
        byte[] bytes = decode(key);
        if (bytes.length != CustomerKey.BYTES) {
            throw S3Error.InvalidArgument.because(names.key() + " must be 32 bytes, in Base64.");
        }
        if (!Arrays.equals(decode(md5), Digests.named("MD5").digest(bytes))) {
            throw S3Error.InvalidArgument.because(names.md5() + " is not the MD5 of the key.");
        }
        return new CustomerKey(bytes);
    }

    /** Empty unless it is Base64. */
    private static byte[] decode(String base64) {
        try {
            return Base64.getDecoder().decode(base64);
        } catch (IllegalArgumentException _) {
            return new byte[0];
        }
    }

    /** The key of an upload or object, or null if it has none. */
    static @Nullable DataKey unlock(ObjectStore store, ByteString encryption, @Nullable CustomerKey key) {
        // Someone who sends a key believes that it protects the object.
        if (key != null && !Protection.of(encryption).needsCustomerKey()) {
            throw S3Error.InvalidRequest.because("The encryption parameters are not applicable to this object.");
        }
        return store.keyring().unlock(encryption, key);
    }

    /** As {@link #unlock} for a caller that only describes it: that needs no key but a customer's. */
    static @Nullable DataKey verify(ObjectStore store, ByteString encryption, @Nullable CustomerKey key) {
        return key != null || Protection.of(encryption).needsCustomerKey() ? unlock(store, encryption, key) : null;
    }

    /** As on AWS, listing parts and completing need the customer's key only to deal with checksums. */
    static @Nullable DataKey verifyForChecksums(ObjectStore store, Call call, ByteString encryption, boolean needed) {
        CustomerKey key = customerKey(call);
        return needed || key != null ? verify(store, encryption, key) : null;
    }

    /** The key for a part. The upload has chosen it, so a part's headers can only agree. */
    static @Nullable DataKey keyOfPart(ObjectStore store, Call call, Upload upload) {
        Protection asked = asked(call);
        if (!asked.equals(Protection.NONE) && !asked.equals(Protection.of(upload.getEncryption()))) {
            throw S3Error.InvalidRequest.because("A part's encryption must be what its upload was created with.");
        }
        return unlock(store, upload.getEncryption(), customerKey(call));
    }

    static Checksum reveal(@Nullable DataKey key, Checksum stored) {
        return key == null ? stored : key.reveal(stored);
    }

    static StoredObject reveal(@Nullable DataKey key, StoredObject stored) {
        return key == null
                ? stored
                : stored.toBuilder()
                        .setChecksum(key.reveal(stored.getChecksum()))
                        .build();
    }

    static Part reveal(@Nullable DataKey key, Part stored) {
        return key == null
                ? stored
                : stored.toBuilder()
                        .setChecksum(key.reveal(stored.getChecksum()))
                        .build();
    }

    /** Says how an object or upload is encrypted. */
    static void describe(ByteString encryption, Call call) {
        Protection protection = Protection.of(encryption);
        Exchange exchange = call.exchange();
        switch (protection.mode()) {
            case STORE_KEY -> exchange.header(ALGORITHM, AES256);
            case NAMED_KEY -> {
                exchange.header(ALGORITHM, KMS);
                exchange.header(KEY_ID, protection.keyName());
                if (!protection.context().isEmpty()) {
                    exchange.header(CONTEXT, protection.context());
                }
            }
            case CUSTOMER_KEY -> {
                exchange.header(TARGET.algorithm(), AES256);
                String md5 = call.request().amz(TARGET.md5());
                if (md5 != null) {
                    exchange.header(TARGET.md5(), md5);
                }
            }
            case NONE, UNRECOGNIZED -> {}
        }
    }
}
