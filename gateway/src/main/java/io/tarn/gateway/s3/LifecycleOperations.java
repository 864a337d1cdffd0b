package io.tarn.gateway.s3;

import com.google.protobuf.ByteString;
import io.tarn.gateway.http.HttpDates;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.UriCodec;
import io.tarn.metadata.Buckets;
import io.tarn.metadata.Expiry;
import io.tarn.metadata.Keys;
import io.tarn.metadata.Names;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Lifecycle;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Upload;
import io.tarn.objects.ObjectStore;
import java.util.stream.Stream;

/** A bucket's lifecycle rules, and the headers that tell when they will strike. */
record LifecycleOperations(ObjectStore store) {

    void getBucketLifecycleConfiguration(Call call) {
        ByteString setting = store.namespace().buckets().settings(call.bucket()).get(Expiry.SETTING);
        if (setting == null) {
            throw S3Error.NoSuchLifecycleConfiguration.because("The bucket has no lifecycle configuration.");
        }
        call.reply(LifecycleWriter.write(Buckets.parseSetting(setting, Lifecycle.parser())));
    }

    void putBucketLifecycleConfiguration(Call call) {
        Lifecycle lifecycle = LifecycleParser.parse(call.document("LifecycleConfiguration"));
        lifecycle.getRulesList().stream()
                .filter(Lifecycle.Rule::getEnabled)
                .flatMap(rule ->
                        Stream.concat(rule.getTransitionsList().stream(), rule.getNoncurrentTransitionsList().stream()))
                .map(Lifecycle.Transition::getTo)
                .distinct()
                .forEach(to -> StorageClasses.require(store, call, to));
        store.namespace().buckets().putSetting(call.bucket(), Expiry.SETTING, lifecycle.toByteString());
        call.exchange().reply(200);
    }

    void deleteBucketLifecycle(Call call) {
        store.namespace().buckets().putSetting(call.bucket(), Expiry.SETTING, null);
        call.exchange().reply(204);
    }

    /** Nothing in a snapshot expires. */
    static void sendExpiration(ObjectStore store, Call call, Bucket bucket, StoredObject object) {
        Expiry.Due due = store.namespace().buckets().expiry(bucket).ofObject(call.key(), object);
        if (due != null && Keys.isLatest(object) && !Names.isSnapshot(call.bucket())) {
            call.exchange()
                    .header(
                            "x-amz-expiration",
                            "expiry-date=\"" + HttpDates.format(due.epochSecond()) + "\", rule-id=\""
                                    + UriCodec.encodeComponent(due.ruleId()) + "\"");
        }
    }

    static void sendAbortDate(ObjectStore store, Call call, Upload upload) {
        Buckets buckets = store.namespace().buckets();
        Expiry.Due due = buckets.expiry(buckets.get(call.bucket())).ofUpload(upload);
        if (due != null) {
            call.exchange().header("x-amz-abort-date", HttpDates.format(due.epochSecond()));
            call.exchange().header("x-amz-abort-rule-id", UriCodec.encodeComponent(due.ruleId()));
        }
    }
}
