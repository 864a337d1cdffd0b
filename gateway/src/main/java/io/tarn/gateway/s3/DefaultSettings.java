package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.objects.ObjectStore;
import java.util.function.Consumer;

/** Reads of settings that cannot be changed in Tarn. Tools make them in passing, and each has a true answer. */
record DefaultSettings(ObjectStore store) {
    private static final String CANONICAL_USER =
            " xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\" xsi:type=\"CanonicalUser\"";

    Consumer<Call> emptyDocument(String root) {
        return call -> {
            requireTarget(call);
            call.reply(new XmlWriter(root));
        };
    }

    Consumer<Call> absent(S3Error error, String setting) {
        return call -> {
            requireTarget(call);
            throw error.because("The bucket has no " + setting + ".");
        };
    }

    void getAcl(Call call) {
        requireTarget(call);
        XmlWriter xml = Owner.write(new XmlWriter("AccessControlPolicy"), "Owner");
        xml.start("AccessControlList").start("Grant").start("Grantee", CANONICAL_USER);
        call.reply(Owner.writeFields(xml).end().add("Permission", "FULL_CONTROL"));
    }

    void getObjectTagging(Call call) {
        requireTarget(call);
        call.reply(new XmlWriter("Tagging").start("TagSet"));
    }

    private void requireTarget(Call call) {
        if (call.key().isEmpty()) {
            store.namespace().buckets().get(call.bucket());
        } else {
            store.namespace().keys().get(call.bucket(), call.key());
        }
    }
}
