package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.metadata.proto.StorageClass;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.ObjectStore;
import java.util.Arrays;

/** S3's storage classes in requests and replies. */
final class StorageClasses {
    static final String HEADER = "x-amz-storage-class";

    private StorageClasses() {}

    /** The class that a new object is to have. It is refused unless the store can provide it. */
    static StorageClass requested(ObjectStore store, Call call) {
        String name = call.request().amz(HEADER);
        StorageClass requested = name == null || name.isEmpty() ? StorageClass.STANDARD : named(name);
        require(store, call, requested);
        return requested;
    }

    static StorageClass named(String name) {
        return Arrays.stream(StorageClass.values())
                .filter(known ->
                        known != StorageClass.UNRECOGNIZED && known.name().equals(name))
                .findFirst()
                .orElseThrow(() -> S3Error.InvalidStorageClass.because(
                        "The storage class must be STANDARD, EXPRESS_ONEZONE, STANDARD_IA or GLACIER_IR."));
    }

    static void require(ObjectStore store, Call call, StorageClass wanted) {
        String obstacle = wanted == StorageClass.STANDARD
                ? ""
                : store.tiers().obstacle(wanted, store.cluster().schemeOf(call.bucket()));
        if (!obstacle.isEmpty()) {
            throw S3Error.InvalidStorageClass.because("This store cannot provide " + wanted + ": " + obstacle + ".");
        }
    }

    /** As on AWS, {@code STANDARD} goes without saying. */
    static void describe(StoredObject object, Call call) {
        if (object.getStorageClass() != StorageClass.STANDARD) {
            call.exchange().header(HEADER, object.getStorageClass().name());
        }
    }
}
