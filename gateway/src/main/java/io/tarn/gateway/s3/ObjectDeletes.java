package io.tarn.gateway.s3;

import io.tarn.gateway.access.Need;
import io.tarn.gateway.http.HttpDates;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.Text;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.proto.Deleted;
import io.tarn.metadata.proto.Deletion;
import io.tarn.objects.ObjectStore;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Removing objects and versions. Removing one that is not there succeeds. */
record ObjectDeletes(ObjectStore store) {
    private static final int MAX_KEYS = 1000;

    void deleteObject(Call call) {
        S3Request request = call.request();
        Deletion deletion = withConditions(
                deletion(call, call.key(), request.query("versionId")),
                request.header("if-match"),
                request.amz("x-amz-if-match-size"),
                request.amz("x-amz-if-match-last-modified-time"));
        Deleted outcome = store.namespace()
                .keys()
                .delete(call.bucket(), List.of(deletion))
                .getFirst();
        if (outcome.getRefusal() != Deleted.Refusal.NONE) {
            throw refusal(outcome);
        }
        if (!outcome.getMarker().isEmpty()) {
            call.exchange().header(Target.MARKER_HEADER, "true");
            call.exchange().header(Target.VERSION_HEADER, outcome.getMarker());
        } else if (deletion.hasVersion()) {
            call.exchange().header(Target.VERSION_HEADER, deletion.getVersion());
        }
        call.exchange().reply(204);
    }

    void deleteObjects(Call call) {
        if (!call.payload().isProtected()) {
            throw S3Error.InvalidRequest.because(
                    "Missing required header for this request: Content-MD5 or x-amz-checksum-*");
        }
        XmlElement document = call.document("Delete");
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
            try {
                deletions.add(deletion(call, object));
                accepted.add(object);
            } catch (S3Exception e) {
                if (e.error() == S3Error.MalformedXML) {
                    throw e;
                }
                e.writeTo(start(xml, "Error", object)).end();
            }
        }
        List<Deleted> outcomes = store.namespace().keys().delete(call.bucket(), deletions);
        for (int i = 0; i < accepted.size(); i++) {
            Deleted outcome = outcomes.get(i);
            if (outcome.getRefusal() == Deleted.Refusal.LOCKED) {
                String arn =
                        Need.S3_ARN + call.bucket() + "/" + deletions.get(i).getKey();
                call.exchange().event().refuse("s3:DeleteObjectVersion", arn);
            }
            if (outcome.getRefusal() != Deleted.Refusal.NONE) {
                refusal(outcome).writeTo(start(xml, "Error", accepted.get(i))).end();
            } else if (!quiet) {
                start(xml, "Deleted", accepted.get(i));
                if (!outcome.getMarker().isEmpty()) {
                    xml.add("DeleteMarker", true).add("DeleteMarkerVersionId", outcome.getMarker());
                }
                xml.end();
            }
        }
        call.reply(xml);
    }

    /** Throws why this one object is to be left alone, while the others are deleted. */
    private static Deletion deletion(Call call, XmlElement object) {
        Fields.only(object, "Key", "VersionId", "ETag", "Size", "LastModifiedTime");
        String key = object.required("Key");
        String version = "".equals(object.optional("VersionId")) ? null : object.optional("VersionId");
        KeyRules.check(key);
        if (key.isEmpty()) {
            throw S3Error.InvalidArgument.because("A key must not be empty.");
        }
        call.require("s3:DeleteObject", call.bucket(), key, version);
        call.permissions().checkETag(object.optional("ETag"), key, version);
        return withConditions(
                deletion(call, key, version),
                object.optional("ETag"),
                object.optional("Size"),
                object.optional("LastModifiedTime"));
    }

    private static Deletion.Builder deletion(Call call, String key, @Nullable String version) {
        Target.checkVersion(version);
        Deletion.Builder deletion = Deletion.newBuilder().setKey(key);
        return version == null
                ? deletion
                : deletion.setVersion(version).setBypassGovernance(LockFields.bypassesGovernance(call, key));
    }

    private static Deletion withConditions(
            Deletion.Builder deletion, @Nullable String etags, @Nullable String size, @Nullable String modified) {
        if (size != null) {
            deletion.setSize(Text.number(size.strip()));
            if (deletion.getSize() < 0) {
                throw S3Error.InvalidArgument.because("The size to match is not a whole number.");
            }
        }
        if (modified != null) {
            Instant time = HttpDates.parse(modified.strip());
            if (time == null) {
                throw S3Error.InvalidArgument.because("The time to match is not an HTTP date.");
            }
            deletion.setModifiedSeconds(time.getEpochSecond());
        }
        return deletion.addAllEtags(ETags.parseList(etags)).build();
    }

    private static S3Exception refusal(Deleted outcome) {
        return outcome.getRefusal() == Deleted.Refusal.LOCKED
                ? S3Error.AccessDenied.because("Access Denied because object protected by object lock.")
                : ReadConditions.failed();
    }

    private static XmlWriter start(XmlWriter xml, String outcome, XmlElement object) {
        return xml.start(outcome).add("Key", object.required("Key")).add("VersionId", object.optional("VersionId"));
    }
}
