package io.tarn.gateway.s3;

import com.google.protobuf.ByteString;
import io.tarn.gateway.payload.ChecksumAlgorithm;
import io.tarn.metadata.proto.Condition;
import io.tarn.metadata.proto.Header;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.ByteSource;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.StagedBlob;
import io.tarn.objects.Staging;
import io.tarn.objects.crypto.DataKey;
import java.nio.ByteBuffer;

/** Objects that Tarn itself makes. They get their bucket's default encryption and retention, as a client's would. */
public record OwnWrites(ObjectStore store) {
    public void put(String bucket, String key, String contentType, byte[] content) {
        StoredObject draft = StoredObject.newBuilder()
                .addHeaders(Header.newBuilder().setName("content-type").setValue(contentType))
                .setChecksum(Checksums.stored(ChecksumAlgorithm.DEFAULT.of(ByteString.copyFrom(content))))
                .build();
        DataKey dataKey = store.keyring().newKey(new EncryptionOperations(store).ofBucket(bucket), null);
        ByteBuffer rest = ByteBuffer.wrap(content);
        ByteSource source = into -> {
            int count = Math.min(rest.remaining(), into.remaining());
            into.put(content, rest.position(), count);
            rest.position(rest.position() + count);
            return count == 0 && !rest.hasRemaining() ? -1 : count;
        };
        try (StagedBlob blob = store.staging().stage(Staging.Target.object(bucket, dataKey), source, content.length)) {
            blob.publishObject(bucket, key, draft, Condition.getDefaultInstance());
        }
    }
}
