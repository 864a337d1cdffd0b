package io.tarn.gateway.s3;

import com.google.protobuf.ByteString;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.Buckets;
import io.tarn.metadata.proto.Tag;
import io.tarn.metadata.proto.Tags;
import io.tarn.objects.ObjectStore;
import java.util.List;

/** The tags of buckets and objects. */
record TagOperations(ObjectStore store) {
    void getBucketTagging(Call call) {
        ByteString setting = store.namespace().buckets().settings(call.bucket()).get(Tagging.SETTING);
        if (setting == null || setting.isEmpty()) {
            throw S3Error.NoSuchTagSet.because("The bucket has no tags.");
        }
        reply(call, Buckets.parseSetting(setting, Tags.parser()).getTagsList());
    }

    void putBucketTagging(Call call) {
        store.namespace()
                .buckets()
                .putSetting(call.bucket(), Tagging.SETTING, Tagging.bucketSetting(tagElements(call)));
        call.exchange().reply(204);
    }

    void deleteBucketTagging(Call call) {
        store.namespace().buckets().putSetting(call.bucket(), Tagging.SETTING, null);
        call.exchange().reply(204);
    }

    void getObjectTagging(Call call) {
        reply(call, Target.of(store, call).describe().getTagsList());
    }

    void putObjectTagging(Call call) {
        setTags(call, Tagging.ofElements(tagElements(call), Tagging.MOST_ON_OBJECT));
        call.exchange().reply(200);
    }

    void deleteObjectTagging(Call call) {
        setTags(call, List.of());
        call.exchange().reply(204);
    }

    private void setTags(Call call, List<Tag> tags) {
        Target.of(store, call).amend(seen -> store.namespace().keys().setTags(call.bucket(), call.key(), seen, tags));
    }

    static List<XmlElement> tagElements(Call call) {
        return tagElements(call.document("Tagging"));
    }

    static List<XmlElement> tagElements(XmlElement tagging) {
        XmlElement set = Fields.child(Fields.only(tagging, "TagSet"), "TagSet", "Tag");
        if (set == null) {
            throw XmlElement.malformed("Tagging has no TagSet");
        }
        return set.children();
    }

    private static void reply(Call call, List<Tag> tags) {
        call.reply(Tagging.write(tags, new XmlWriter("Tagging").start("TagSet")));
    }
}
