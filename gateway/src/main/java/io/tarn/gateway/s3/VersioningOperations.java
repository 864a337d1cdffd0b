package io.tarn.gateway.s3;

import io.tarn.cluster.StoreException;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.objects.ObjectStore;

/** Turning a bucket's versioning on and off. */
record VersioningOperations(ObjectStore store) {
    void getBucketVersioning(Call call) {
        String status = switch (store.namespace().buckets().get(call.bucket()).getVersioning()) {
            case ENABLED -> "Enabled";
            case SUSPENDED -> "Suspended";
            case UNVERSIONED, UNRECOGNIZED -> null;
        };
        call.reply(new XmlWriter("VersioningConfiguration").add("Status", status));
    }

    void putBucketVersioning(Call call) {
        XmlElement document = Fields.only(call.document("VersioningConfiguration"), "Status", "MfaDelete");
        if (document.optional("MfaDelete") != null
                && Fields.word(document, "MfaDelete", "Enabled", "Disabled").equals("Enabled")) {
            throw S3Exception.notImplemented("MFA delete");
        }
        if (document.optional("Status") == null) {
            throw S3Error.IllegalVersioningConfigurationException.because("The configuration has no Status.");
        }
        boolean enabled =
                Fields.word(document, "Status", "Enabled", "Suspended").equals("Enabled");
        changeState(call, () -> store.namespace().buckets().setVersioning(call.bucket(), enabled));
    }

    /** For changes that would leave Object Lock without versioning. */
    static void changeState(Call call, Runnable change) {
        try {
            change.run();
        } catch (StoreException e) {
            throw e.reason() == StoreException.Reason.CONFLICT
                    ? S3Error.InvalidBucketState.because(String.valueOf(e.getMessage()))
                    : e;
        }
        call.exchange().reply(200);
    }
}
