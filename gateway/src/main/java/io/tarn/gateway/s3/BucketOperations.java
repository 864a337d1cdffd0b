package io.tarn.gateway.s3;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException;
import io.tarn.gateway.access.Acl;
import io.tarn.gateway.access.BucketRules;
import io.tarn.gateway.access.PublicAccessBlock;
import io.tarn.gateway.access.PublicAccessBlock.Flag;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.Names;
import io.tarn.metadata.proto.Bucket;
import io.tarn.objects.ObjectStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Making, finding and removing buckets, snapshots and clones. */
record BucketOperations(ObjectStore store, AclRequests acls) {
    /** Tarn has no regions and accepts any. When asked, it names the one that clients assume. */
    private static final String REGION = "us-east-1";

    private static final int MAX_PAGE_SIZE = 10_000;

    void listBuckets(Call call) {
        int limit = Call.count("max-buckets", call.request().query("max-buckets"), MAX_PAGE_SIZE);
        if (limit < 1 || limit > MAX_PAGE_SIZE) {
            throw S3Error.InvalidArgument.because("max-buckets must be an integer between 1 and 10000.");
        }
        String after = ContinuationToken.decode(call.parameter("continuation-token"));
        String prefix = call.parameter("prefix");
        List<Bucket> found = Names.isSnapshot(prefix) && !call.guard().mayKnowOf(prefix)
                ? List.of()
                : store.namespace().buckets().list(prefix, after, limit + 1);
        XmlWriter xml =
                Owner.write(new XmlWriter("ListAllMyBucketsResult"), "Owner").start("Buckets");
        for (Bucket bucket : found.subList(0, Math.min(limit, found.size()))) {
            xml.start("Bucket")
                    .add("Name", bucket.getName())
                    .addTime("CreationDate", bucket.getCreatedMillis() / 1000)
                    .end();
        }
        xml.end().add("Prefix", call.request().query("prefix"));
        if (found.size() > limit) {
            xml.add(
                    "ContinuationToken",
                    ContinuationToken.encode(found.get(limit - 1).getName()));
        }
        call.reply(xml);
    }

    void createBucket(Call call) {
        NewBucket wanted = NewBucket.of(call);
        Map<String, ByteString> settings = settings(call.request(), wanted);
        String source = wanted.cloneOf();
        if (source != null) {
            store.namespace().clones().create(source, call.bucket(), settings, wanted.objectLock());
        } else if (!Names.isSnapshot(call.bucket())) {
            create(call, settings, wanted.objectLock());
        } else if (settings.isEmpty() && !wanted.objectLock()) {
            store.namespace().snapshots().create(call.bucket(), call.caller().name(), "");
        } else {
            throw S3Error.InvalidArgument.because("A snapshot has its bucket's settings, and none of its own.");
        }
        call.exchange().header("Location", "/" + call.bucket());
        call.exchange().reply(200);
    }

    /** In us-east-1, making one's own bucket again succeeds. Here it does only if that leaves it as it was asked for. */
    private void create(Call call, Map<String, ByteString> settings, boolean objectLock) {
        try {
            store.namespace().buckets().create(call.bucket(), settings, objectLock);
        } catch (StoreException e) {
            if (e.reason() != StoreException.Reason.BUCKET_EXISTS
                    || !settings.isEmpty()
                    || objectLock
                    || !call.rules().acl().isPrivate()) {
                throw e;
            }
        }
    }

    private Map<String, ByteString> settings(S3Request request, NewBucket wanted) {
        Map<String, ByteString> settings = new HashMap<>();
        Acl acl = Objects.requireNonNullElse(acls.inHeaders(request), Acl.PRIVATE);
        if (acl.isPublic() && PublicAccessBlock.ofStore(store.namespace()).has(Flag.BlockPublicAcls)) {
            throw S3Error.InvalidBucketAclWithBlockPublicAccessError.because(
                    "The store's BlockPublicAcls setting forbids public ACLs.");
        }
        if (!acl.equals(Acl.PRIVATE)) {
            settings.put(BucketRules.ACL, acl.encode(Acl.OF_BUCKET));
        }
        String ownership = request.amz(NewBucket.OWNERSHIP_HEADER);
        if (ownership != null) {
            settings.put(BucketRules.OWNERSHIP, AclOperations.ownership(ownership, acl, S3Error.InvalidArgument));
        }
        if (!wanted.tags().isEmpty()) {
            settings.put(Tagging.SETTING, Tagging.bucketSetting(wanted.tags()));
        }
        return settings;
    }

    void headBucket(Call call) {
        store.namespace().buckets().get(call.bucket());
        call.exchange().header("x-amz-bucket-region", REGION);
        call.exchange().reply(200);
    }

    void getBucketLocation(Call call) {
        store.namespace().buckets().get(call.bucket());
        call.reply(new XmlWriter("LocationConstraint"));
    }

    void deleteBucket(Call call) {
        if (Names.isSnapshot(call.bucket())) {
            call.guard()
                    .hidingCiters(
                            call.bucket(), () -> store.namespace().snapshots().delete(call.bucket(), false));
        } else {
            store.namespace().buckets().delete(call.bucket());
        }
        call.exchange().reply(204);
    }
}
