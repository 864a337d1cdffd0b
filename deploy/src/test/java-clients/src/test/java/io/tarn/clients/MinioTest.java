package io.tarn.clients;

import static io.tarn.clients.Target.AWKWARD_NAMES;
import static io.tarn.clients.Target.BUCKET;
import static io.tarn.clients.Target.MIB;
import static io.tarn.clients.Target.randomBytes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.minio.ComposeObjectArgs;
import io.minio.GetObjectArgs;
import io.minio.ListObjectsArgs;
import io.minio.MinioClient;
import io.minio.PutObjectArgs;
import io.minio.RemoveObjectsArgs;
import io.minio.Result;
import io.minio.SourceObject;
import io.minio.messages.DeleteRequest;
import io.minio.messages.Item;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class MinioTest {
    @AutoClose
    private final MinioClient minio = MinioClient.builder()
            .endpoint(Target.ENDPOINT)
            .credentials(Target.ACCESS_KEY, Target.SECRET_KEY)
            .build();

    @Test
    void writesListsReadsAndDeletesAwkwardKeys() throws Exception {
        List<String> keys = AWKWARD_NAMES.stream().map(name -> "minio/" + name).toList();
        for (String key : keys) {
            put(key, key.getBytes(UTF_8));
            assertThat(get(key)).asString(UTF_8).isEqualTo(key);
        }
        assertThat(list()).isEqualTo(keys);

        RemoveObjectsArgs all = RemoveObjectsArgs.builder()
                .bucket(BUCKET)
                .objects(keys.stream().map(DeleteRequest.Object::new).toList())
                .build();
        assertThat(minio.removeObjects(all)).as("the errors").isEmpty();
        assertThat(list()).isEmpty();
    }

    @Test
    void streamsInPartsAndComposes() throws Exception {
        byte[] body = randomBytes(11 * MIB);
        assertThat(put("composed/piece", body)).contains("-3");
        SourceObject piece =
                SourceObject.builder().bucket(BUCKET).object("composed/piece").build();
        minio.composeObject(ComposeObjectArgs.builder()
                .bucket(BUCKET)
                .object("composed/twice")
                .sources(Arrays.asList(piece, piece)) // the client writes to this list
                .build());
        assertThat(get("composed/twice"))
                .isEqualTo(
                        ByteBuffer.allocate(2 * body.length).put(body).put(body).array());
    }

    /** Sends a stream of unknown length, and returns the ETag. */
    private String put(String key, byte[] body) throws Exception {
        return minio.putObject(PutObjectArgs.builder().bucket(BUCKET).object(key).stream(
                                new ByteArrayInputStream(body), null, 5L * MIB)
                        .build())
                .etag();
    }

    private byte[] get(String key) throws Exception {
        try (InputStream in = minio.getObject(
                GetObjectArgs.builder().bucket(BUCKET).object(key).build())) {
            return in.readAllBytes();
        }
    }

    private List<String> list() throws Exception {
        List<String> keys = new ArrayList<>();
        for (Result<Item> item : minio.listObjects(ListObjectsArgs.builder()
                .bucket(BUCKET)
                .prefix("minio/")
                .recursive(true)
                .maxKeys(3)
                .build())) {
            keys.add(item.get().objectName());
        }
        return keys;
    }
}
