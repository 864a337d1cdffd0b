package io.tarn.gateway.s3;

import io.tarn.gateway.payload.Payload;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.proto.Deleted;
import io.tarn.metadata.proto.Deletion;
import io.tarn.objects.ObjectStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Removing objects. Removing one that is not there succeeds. */
record ObjectDeletes(ObjectStore store) {
    private static final int MAX_KEYS = 1000;
    private static final Set<String> FIELDS = Set.of("Key", "VersionId", "ETag");

    void deleteObject(Call call) {
        Deletion deletion = deletion(call.key(), call.request().header("if-match"));
        if (store.namespace()
                        .keys()
                        .delete(call.bucket(), List.of(deletion))
                        .getFirst()
                        .getRefusal()
                != Deleted.Refusal.NONE) {
            throw ReadConditions.failed();
        }
        call.exchange().reply(204);
    }

    void deleteObjects(Call call) {
        XmlElement document = readDocument(call);
        List<XmlElement> objects = document.all("Object");
        if (objects.isEmpty() || objects.size() > MAX_KEYS) {
            throw XmlElement.malformed("it must name between 1 and " + MAX_KEYS + " objects");
        }
        boolean quiet =
                Boolean.parseBoolean(String.valueOf(document.optional("Quiet")).strip());
        XmlWriter xml = new XmlWriter("DeleteResult");
        List<XmlElement> accepted = new ArrayList<>();
        List<Deletion> deletions = new ArrayList<>();
        for (XmlElement object : objects) {
            Deletion deletion = deletion(object.required("Key"), object.optional("ETag"));
            S3Exception refusal = refusal(object);
            if (refusal == null) {
                accepted.add(object);
                deletions.add(deletion);
            } else {
                refusal.writeTo(start(xml, "Error", object)).end();
            }
        }
        List<Deleted> outcomes = store.namespace().keys().delete(call.bucket(), deletions);
        for (int i = 0; i < accepted.size(); i++) {
            if (outcomes.get(i).getRefusal() != Deleted.Refusal.NONE) {
                ReadConditions.failed()
                        .writeTo(start(xml, "Error", accepted.get(i)))
                        .end();
            } else if (!quiet) {
                start(xml, "Deleted", accepted.get(i)).end();
            }
        }
        call.reply(xml);
    }

    private static XmlElement readDocument(Call call) {
        Payload payload = call.payload();
        if (!payload.isProtected()) {
            throw S3Error.InvalidRequest.because(
                    "Missing required header for this request: Content-MD5 or x-amz-checksum-*");
        }
        return XmlElement.parse(payload.readDocument(call.heap()), "Delete");
    }

    /** Why this one object is to be left alone, while the others are deleted. */
    private static @Nullable S3Exception refusal(XmlElement object) {
        String key = object.required("Key");
        String version = object.optional("VersionId");
        for (XmlElement field : object.children()) {
            if (!FIELDS.contains(field.name())) {
                return S3Exception.notImplemented("deletion by " + field.name());
            }
        }
        try {
            KeyRules.check(key);
            MissingFeatures.refuseVersion("".equals(version) ? null : version);
            return key.isEmpty() ? S3Error.InvalidArgument.because("A key must not be empty.") : null;
        } catch (S3Exception e) {
            return e;
        }
    }

    private static Deletion deletion(String key, @Nullable String ifMatch) {
        return Deletion.newBuilder()
                .setKey(key)
                .addAllEtags(ETags.parseList(ifMatch))
                .build();
    }

    private static XmlWriter start(XmlWriter xml, String outcome, XmlElement object) {
        return xml.start(outcome).add("Key", object.required("Key")).add("VersionId", object.optional("VersionId"));
    }
}
