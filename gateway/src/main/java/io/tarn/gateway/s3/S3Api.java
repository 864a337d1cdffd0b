package io.tarn.gateway.s3;

import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.payload.HeapBudget;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.ReadPath;
import java.util.function.Consumer;

/** Gives each authenticated request to the handler of its operation. */
public final class S3Api {
    private final BucketOperations buckets;
    private final DefaultSettings settings;
    private final ObjectListings listings;
    private final ObjectReads reads;
    private final BatchReads batches = new BatchReads();
    private final ObjectWrites writes;
    private final ObjectDeletes deletes;
    private final MultipartUploads uploads;
    private final MultipartCompletion completion;
    private final MultipartListings uploadListings;
    private final SnapshotWrites snapshotWrites;

    public S3Api(ObjectStore store) {
        buckets = new BucketOperations(store);
        settings = new DefaultSettings(store);
        listings = new ObjectListings(store);
        reads = new ObjectReads(store);
        writes = new ObjectWrites(store);
        deletes = new ObjectDeletes(store);
        uploads = new MultipartUploads(store);
        completion = new MultipartCompletion(store);
        uploadListings = new MultipartListings(store);
        snapshotWrites = new SnapshotWrites(store);
    }

    public void handle(S3Request request, Caller caller, Exchange exchange, ReadPath readPath, HeapBudget.Share heap) {
        snapshotWrites.refuse(request);
        Operation operation = Operation.of(request);
        KeyRules.check(request.key());
        MissingFeatures.refuse(request);
        handlerOf(operation).accept(new Call(request, caller, exchange, readPath, heap));
    }

    private Consumer<Call> handlerOf(Operation operation) {
        return switch (operation) {
            case ListBuckets -> buckets::listBuckets;
            case CreateBucket -> buckets::createBucket;
            case HeadBucket -> buckets::headBucket;
            case DeleteBucket -> buckets::deleteBucket;
            case GetBucketLocation -> settings.emptyDocument("LocationConstraint");
            case GetBucketVersioning -> settings.emptyDocument("VersioningConfiguration");
            case GetBucketCors -> settings.absent(S3Error.NoSuchCORSConfiguration, "CORS configuration");
            case GetBucketLifecycleConfiguration ->
                settings.absent(S3Error.NoSuchLifecycleConfiguration, "lifecycle configuration");
            case GetBucketPolicy -> settings.absent(S3Error.NoSuchBucketPolicy, "policy");
            case GetBucketTagging -> settings.absent(S3Error.NoSuchTagSet, "tags");
            case GetObjectLockConfiguration ->
                settings.absent(S3Error.ObjectLockConfigurationNotFoundError, "Object Lock configuration");
            case GetBucketAcl, GetObjectAcl -> settings::getAcl;
            case GetObjectTagging -> settings::getObjectTagging;
            case ListObjects -> listings::listObjects;
            case ListObjectsV2 -> listings::listObjectsV2;
            case ListObjectVersions -> listings::listObjectVersions;
            case ReadBatch -> batches::readBatch;
            case GetObject, GetMember -> reads::getObject;
            case HeadObject, HeadMember -> reads::headObject;
            case GetObjectAttributes -> reads::getObjectAttributes;
            case PutObject -> writes::putObject;
            case CopyObject -> writes::copyObject;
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
