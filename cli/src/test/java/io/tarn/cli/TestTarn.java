package io.tarn.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.Gateway;
import io.tarn.gateway.GatewayConfig;
import io.tarn.gateway.admin.Json;
import io.tarn.gateway.auth.Credentials;
import io.tarn.metadata.proto.Condition;
import io.tarn.metadata.proto.Deletion;
import io.tarn.metadata.proto.Header;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.ByteSource;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.StagedBlob;
import io.tarn.objects.Staging;
import io.tarn.objects.StoreConfig;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A real store and gateway for one test class, and the {@code tarn} command aimed at them.
 *
 * <pre>{@code @RegisterExtension static final TestTarn tarn = new TestTarn();}</pre>
 */
public final class TestTarn implements BeforeAllCallback, AfterAllCallback {
    public static final Credentials ROOT = new Credentials("tarn-test", "tarn-test-secret");

    /** What a command did. */
    public record Result(int status, String out, String err) {
        /** The output of a command that must have succeeded. */
        public String ok() {
            assertThat(status).as(out + err).isZero();
            return out;
        }

        public List<Json> json() {
            return ok().lines().map(Json::parse).toList();
        }

        /** Checks for a failure that is explained in one line. */
        public Result failsWith(String... reasons) {
            assertThat(status).as(out).isNotZero();
            assertThat(err).startsWith("tarn: ").hasLineCount(1).contains(reasons);
            return this;
        }
    }

    private Path folder;
    private ObjectStore store;
    private Gateway gateway;
    private int bucketCount;

    @Override
    public void beforeAll(ExtensionContext context) throws IOException {
        folder = Files.createTempDirectory("tarn-cli");
        store = ObjectStore.open(StoreConfig.in(dataFolder()).withCache(List.of(), OptionalLong.of(16 << 20)));
        gateway = Gateway.start(
                new GatewayConfig(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), ROOT), store);
    }

    @Override
    public void afterAll(ExtensionContext context) throws IOException {
        gateway.close();
        store.close();
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        }
    }

    public ObjectStore store() {
        return store;
    }

    public Path dataFolder() {
        return folder.resolve("data");
    }

    public String newBucket() {
        String name = "bucket-" + ++bucketCount;
        store.namespace().buckets().create(name);
        return name;
    }

    /** Writes an object that cites these snapshots. */
    public void put(String bucket, String key, String content, String... inputs) {
        ByteBuffer rest = UTF_8.encode(content);
        List<Header> headers = inputs.length == 0
                ? List.of()
                : List.of(Header.newBuilder()
                        .setName("x-amz-meta-tarn-inputs")
                        .setValue(String.join(",", inputs))
                        .build());
        ByteSource source = into -> {
            int count = Math.min(into.remaining(), rest.remaining());
            into.put(rest.slice(rest.position(), count));
            rest.position(rest.position() + count);
            return count;
        };
        try (StagedBlob blob = store.staging().stage(Staging.Target.object(bucket, null), source, rest.remaining())) {
            blob.publishObject(
                    bucket,
                    key,
                    StoredObject.newBuilder().addAllHeaders(headers).build(),
                    Condition.getDefaultInstance());
        }
    }

    public void delete(String bucket, String key) {
        store.namespace()
                .keys()
                .delete(bucket, List.of(Deletion.newBuilder().setKey(key).build()));
    }

    /** The variables that commands run with: a copy, free to change. */
    public Map<String, String> environment() {
        return new HashMap<>(Map.of(
                "HOME", folder.toString(),
                "AWS_ENDPOINT_URL", "http://127.0.0.1:" + gateway.port(),
                "AWS_ACCESS_KEY_ID", ROOT.accessKey(),
                "AWS_SECRET_ACCESS_KEY", ROOT.secretKey()));
    }

    public Result run(String... args) {
        return run(environment(), args);
    }

    public static Result run(Map<String, String> environment, String... args) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Tarn.run(args, environment, new PrintWriter(out, true), new PrintWriter(err, true));
        return new Result(status, out.toString(), err.toString());
    }
}
