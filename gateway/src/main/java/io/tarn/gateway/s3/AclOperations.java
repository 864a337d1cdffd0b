package io.tarn.gateway.s3;

import com.google.protobuf.ByteString;
import io.tarn.gateway.access.Acl;
import io.tarn.gateway.access.BucketRules;
import io.tarn.gateway.access.BucketRules.Ownership;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.Names;
import io.tarn.objects.ObjectStore;
import java.util.Comparator;
import java.util.List;

/** The ACLs of buckets and objects, and the ownership controls that turn them off. */
record AclOperations(ObjectStore store, AclRequests requests) {
    private static final String TYPE = " xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\" xsi:type=";

    void getBucketAcl(Call call) {
        reply(call, call.rules().acl());
    }

    void putBucketAcl(Call call) {
        store.namespace()
                .buckets()
                .putSetting(
                        call.bucket(), BucketRules.ACL, requests.ofUpdate(call).encode(Acl.OF_BUCKET));
        call.exchange().reply(200);
    }

    void getObjectAcl(Call call) {
        reply(call, Acl.decode(Target.of(store, call).describe().getAccess(), bucketId(call)));
    }

    void putObjectAcl(Call call) {
        ByteString access = requests.ofUpdate(call).encode(bucketId(call));
        Target.of(store, call)
                .amend(seen -> store.namespace().keys().setAccess(call.bucket(), call.key(), seen, access));
        call.exchange().reply(200);
    }

    private long bucketId(Call call) {
        return store.namespace().buckets().get(Names.bucketOf(call.bucket())).getId();
    }

    ByteString accessOfNewObject(Call call) {
        Acl acl = requests.ofNewObject(call);
        return acl.equals(Acl.PRIVATE) ? ByteString.EMPTY : acl.encode(bucketId(call));
    }

    private static void reply(Call call, Acl acl) {
        XmlWriter xml =
                Owner.write(new XmlWriter("AccessControlPolicy"), "Owner").start("AccessControlList");
        List<Acl.Grant> groupsFirst = (call.rules().usesAcls() ? acl : Acl.PRIVATE)
                .grants().stream()
                        .sorted(Comparator.comparing(grant -> !grant.isToGroup()))
                        .toList();
        for (Acl.Grant grant : groupsFirst) {
            xml.start("Grant");
            if (grant.isToGroup()) {
                xml.start("Grantee", TYPE + "\"Group\"").add("URI", grant.grantee());
            } else {
                xml.start("Grantee", TYPE + "\"CanonicalUser\"")
                        .add("ID", grant.grantee())
                        .add("DisplayName", grant.name());
            }
            xml.end().add("Permission", grant.permission().name()).end();
        }
        call.reply(xml);
    }

    void getOwnershipControls(Call call) {
        Ownership ownership = call.rules().ownership();
        if (ownership == null) {
            throw S3Error.OwnershipControlsNotFoundError.because("The bucket has no ownership controls.");
        }
        call.reply(new XmlWriter("OwnershipControls").start("Rule").add("ObjectOwnership", ownership.name()));
    }

    void putOwnershipControls(Call call) {
        List<XmlElement> rules = call.document("OwnershipControls").all("Rule");
        if (rules.size() != 1) {
            throw XmlElement.malformed("it must have one Rule");
        }
        String name = rules.getFirst().required("ObjectOwnership").strip();
        store.namespace()
                .buckets()
                .putSetting(
                        call.bucket(),
                        BucketRules.OWNERSHIP,
                        ownership(name, call.rules().acl(), S3Error.MalformedXML));
        call.exchange().reply(200);
    }

    /** The setting for a bucket that has this ACL. */
    static ByteString ownership(String name, Acl acl, S3Error ifUnknown) {
        for (Ownership ownership : Ownership.values()) {
            if (ownership.name().equals(name)) {
                if (ownership == Ownership.BucketOwnerEnforced && !acl.isPrivate()) {
                    throw S3Error.InvalidBucketAclWithObjectOwnership.because(
                            "A bucket cannot have an ACL with BucketOwnerEnforced: make its ACL private.");
                }
                return ownership.encode();
            }
        }
        throw ifUnknown.because("ObjectOwnership must be one of " + List.of(Ownership.values()) + ".");
    }
}
