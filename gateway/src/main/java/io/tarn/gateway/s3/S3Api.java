package io.tarn.gateway.s3;

import io.tarn.gateway.access.Authorizer;
import io.tarn.gateway.access.BucketRules;
import io.tarn.gateway.auth.Authenticator;
import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.auth.Identities;
import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.payload.HeapBudget;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.metadata.Namespace;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.ReadPath;
import io.tarn.objects.qos.Qos;
import java.util.function.Consumer;

/** Authorises each authenticated request, and gives it to the handler of its operation. */
public final class S3Api {
    private final Namespace namespace;
    private final Authorizer authorizer;
    private final Qos qos;
    private final AclOperations acls;
    private final PolicyOperations policies;
    private final BucketOperations buckets;
    private final ObjectListings listings;
    private final ObjectReads reads;
    private final BatchReads batches = new BatchReads();
    private final ObjectWrites writes;
    private final ObjectCopies copies;
    private final ObjectDeletes deletes;
    private final MultipartUploads uploads;
    private final MultipartCompletion completion;
    private final MultipartListings uploadListings;
    private final SnapshotWrites snapshotWrites;
    private final VersioningOperations versioning;
    private final TagOperations tags;
    private final LockOperations locks;
    private final LifecycleOperations lifecycle;
    private final EncryptionOperations encryption;
    private final CorsOperations cors;
    private final PostUploads posts;

    public S3Api(ObjectStore store, Authenticator authenticator, Authorizer authorizer, Identities identities) {
        this.namespace = store.namespace();
        this.authorizer = authorizer;
        qos = store.qos();
        qos.serveClients();
        AclRequests aclRequests = new AclRequests(namespace, identities);
        acls = new AclOperations(store, aclRequests);
        policies = new PolicyOperations(namespace, identities);
        versioning = new VersioningOperations(store);
        tags = new TagOperations(store);
        locks = new LockOperations(store);
        lifecycle = new LifecycleOperations(store);
        encryption = new EncryptionOperations(store);
        cors = new CorsOperations(store);
        posts = new PostUploads(store, authenticator);
        buckets = new BucketOperations(store, aclRequests);
        listings = new ObjectListings(store);
        reads = new ObjectReads(store);
        writes = new ObjectWrites(store);
        copies = new ObjectCopies(store);
        deletes = new ObjectDeletes(store);
        uploads = new MultipartUploads(store);
        completion = new MultipartCompletion(store);
        uploadListings = new MultipartListings(store);
        snapshotWrites = new SnapshotWrites(store);
    }

    public void handle(S3Request request, Caller caller, Exchange exchange, ReadPath readPath, HeapBudget.Share heap) {
        addCorsHeaders(request, exchange);
        Call call = admit(new Call(this, request, caller, exchange, readPath, heap));
        try {
            dispatch(call);
        } catch (S3Exception refusal) {
            if (refusal.error() == S3Error.AccessDenied) {
                exchange.pace().refund();
            }
            throw refusal;
        }
    }

    private void dispatch(Call call) {
        try {
            handlerOf(call.operation()).accept(call);
        } catch (RuntimeException failure) {
            call.permissions().hideAbsence(failure);
            throw failure;
        }
    }

    /** Everything that is checked before a handler runs. Nothing about what is stored is said before the rights are. */
    Call admit(Call call) {
        call.exchange().event().namedS3(call.operation().name(), call.request());
        KeyRules.check(call.key());
        call.permissions().check();
        snapshotWrites.refuse(call);
        MissingFeatures.refuse(call.request());
        if (call.operation().describesNewObject()) {
            call.setAccessOfNewObject(acls.accessOfNewObject(call));
        }
        switch (call.operation()) {
            // Nobody's rights have been checked yet. A form comes here again, and a batch schedules itself.
            case Preflight, PostObject, ReadBatch -> {}
            default -> call.schedule();
        }
        if (call.operation().changesRules()) {
            call.exchange().event().beginChange();
        }
        return call;
    }

    Namespace namespace() {
        return namespace;
    }

    Qos qos() {
        return qos;
    }

    Authorizer authorizer() {
        return authorizer;
    }

    public void addCorsHeaders(S3Request request, Exchange exchange) {
        cors.addHeaders(request, exchange);
    }

    private Consumer<Call> handlerOf(Operation operation) {
        return switch (operation) {
            case ListBuckets -> buckets::listBuckets;
            case CreateBucket -> buckets::createBucket;
            case HeadBucket -> buckets::headBucket;
            case DeleteBucket -> buckets::deleteBucket;
            case GetBucketLocation -> buckets::getBucketLocation;
            case GetBucketPolicy -> policies::getBucketPolicy;
            case PutBucketPolicy -> policies::putBucketPolicy;
            case DeleteBucketPolicy -> policies.remover(BucketRules.POLICY);
            case GetBucketPolicyStatus -> policies::getBucketPolicyStatus;
            case GetPublicAccessBlock -> policies::getPublicAccessBlock;
            case PutPublicAccessBlock -> policies::putPublicAccessBlock;
            case DeletePublicAccessBlock -> policies.remover(BucketRules.BLOCK);
            case GetBucketOwnershipControls -> acls::getOwnershipControls;
            case PutBucketOwnershipControls -> acls::putOwnershipControls;
            case DeleteBucketOwnershipControls -> policies.remover(BucketRules.OWNERSHIP);
            case GetBucketAcl -> acls::getBucketAcl;
            case PutBucketAcl -> acls::putBucketAcl;
            case GetObjectAcl -> acls::getObjectAcl;
            case PutObjectAcl -> acls::putObjectAcl;
            case GetBucketVersioning -> versioning::getBucketVersioning;
            case PutBucketVersioning -> versioning::putBucketVersioning;
            case GetBucketTagging -> tags::getBucketTagging;
            case PutBucketTagging -> tags::putBucketTagging;
            case DeleteBucketTagging -> tags::deleteBucketTagging;
            case GetObjectTagging -> tags::getObjectTagging;
            case PutObjectTagging -> tags::putObjectTagging;
            case DeleteObjectTagging -> tags::deleteObjectTagging;
            case GetObjectLockConfiguration -> locks::getObjectLockConfiguration;
            case PutObjectLockConfiguration -> locks::putObjectLockConfiguration;
            case GetObjectRetention -> locks::getObjectRetention;
            case PutObjectRetention -> locks::putObjectRetention;
            case GetObjectLegalHold -> locks::getObjectLegalHold;
            case PutObjectLegalHold -> locks::putObjectLegalHold;
            case GetBucketLifecycleConfiguration -> lifecycle::getBucketLifecycleConfiguration;
            case PutBucketLifecycleConfiguration -> lifecycle::putBucketLifecycleConfiguration;
            case DeleteBucketLifecycle -> lifecycle::deleteBucketLifecycle;
            case GetBucketEncryption -> encryption::getBucketEncryption;
            case PutBucketEncryption -> encryption::putBucketEncryption;
            case DeleteBucketEncryption -> encryption::deleteBucketEncryption;
            case GetBucketCors -> cors::getBucketCors;
            case PutBucketCors -> cors::putBucketCors;
            case DeleteBucketCors -> cors::deleteBucketCors;
            case Preflight -> cors::preflight;
            case PostObject -> posts::postObject;
            case ListObjects -> listings::listObjects;
            case ListObjectsV2 -> listings::listObjectsV2;
            case ListObjectVersions -> listings::listObjectVersions;
            case ReadBatch -> batches::readBatch;
            case GetObject, GetMember -> reads::getObject;
            case HeadObject, HeadMember -> reads::headObject;
            case GetObjectAttributes -> reads::getObjectAttributes;
            case PutObject -> writes::putObject;
            case CopyObject -> copies::copyObject;
            case DeleteObject -> deletes::deleteObject;
            case DeleteObjects -> deletes::deleteObjects;
            case CreateMultipartUpload -> uploads::createMultipartUpload;
            case UploadPart -> uploads::uploadPart;
            case UploadPartCopy -> uploads::uploadPartCopy;
            case AbortMultipartUpload -> uploads::abortMultipartUpload;
            case CompleteMultipartUpload -> completion::completeMultipartUpload;
            case ListParts -> uploadListings::listParts;
            case ListMultipartUploads -> uploadListings::listMultipartUploads;
        };
    }
}
