package io.tarn.placement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.ec.Scheme;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a node promises, to its own process and to another. Each test has the one page of an open container. */
@Execution(ExecutionMode.SAME_THREAD)
class NodeContractTest {
    private static TestCluster cluster;
    private static TestStore host;
    private static TestStore gateway;

    private ShardId shard;
    private Path file;

    @BeforeAll
    static void start(@TempDir Path dir) {
        cluster = new TestCluster(dir, 1, new Scheme(1, 0));
        host = cluster.get(0);
        gateway = cluster.add(0);
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @BeforeEach
    void openContainer() {
        gateway.placement.abandonOpenContainers();
        shard = new ShardId(gateway.put(10).extents().getFirst().container(), 0, 0);
        file = host.folder(0).resolve(shard.fileName());
    }

    @AfterEach
    void mend() {
        host.nodes.getFirst().failSyncs = false;
        cluster.running().forEach(store -> store.placement.nodes().recovered(1));
    }

    private static Node node(boolean remote) throws IOException {
        Node node = (remote ? gateway : host).placement.nodes().get(1);
        assertThat(node instanceof RemoteNode).isEqualTo(remote);
        return node;
    }

    private static ByteBuffer pages(int count) {
        ByteBuffer pages = ByteBuffer.allocateDirect((count + 1) * Page.BYTES).alignedSlice(Page.BYTES);
        return pages.put(host.random(count * Page.BYTES)).flip();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whatIsWrittenIsReadUpToTheEndOfTheFile(boolean remote) throws IOException {
        Node node = node(remote);
        ByteBuffer written = pages(100);
        try (Node.Writer writer = node.open(shard)) {
            writer.write(Page.BYTES, written.duplicate());
            writer.sync();
        }
        assertThat(node.length(shard)).isEqualTo(101 * Page.BYTES);

        ByteBuffer into = ByteBuffer.allocateDirect(6 << 20).position(5);
        node.read(shard, Page.BYTES, into);
        assertThat(into.flip().position(5)).isEqualTo(written);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aMissingShardIsEmptyAndStaysMissing(boolean remote) throws IOException {
        Node node = node(remote);
        ShardId missing = new ShardId(999, 0, 0);
        ByteBuffer into = ByteBuffer.allocateDirect(Page.BYTES);
        node.read(missing, 0, into);
        node.truncate(missing, 0);

        assertThat(into.position()).isZero();
        assertThat(node.length(missing)).isEqualTo(-1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aShardThatTheManagerDoesNotExpectIsNotCreated(boolean remote) throws IOException {
        Node node = node(remote);
        ShardId[] strangers = {
            new ShardId(999, 0, 0), new ShardId(shard.container(), 1, 0), new ShardId(shard.container(), 0, 1)
        };
        for (ShardId stranger : strangers) {
            assertThatThrownBy(() -> node.open(stranger).write(0, pages(1))).isInstanceOf(Node.Refused.class);
            assertThat(node.length(stranger)).isEqualTo(-1);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSealedShardDoesNotGrowAgain(boolean remote) throws IOException {
        Node node = node(remote);
        try (Node.Writer early = node.open(shard)) {
            early.write(Page.BYTES, pages(1));
            host.placement.sealed(shard.container(), 10);

            assertThatThrownBy(early::sync).isInstanceOf(Node.Refused.class);
            assertThatThrownBy(() -> early.write(2 * Page.BYTES, pages(1))).isInstanceOf(Node.Refused.class);
        }
        try (Node.Writer late = node.open(shard)) {
            assertThatThrownBy(() -> late.write(Page.BYTES, pages(1))).isInstanceOf(Node.Refused.class);
        }
        assertThat(file).hasSize(Page.BYTES);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDeletedShardDoesNotComeBack(boolean remote) throws IOException {
        try (Node.Writer writer = node(remote).open(shard)) {
            writer.write(Page.BYTES, pages(1));
            host.placement.nodes().folder(1).delete(shard);

            assertThatThrownBy(() -> writer.write(2 * Page.BYTES, pages(1))).isInstanceOf(Node.Refused.class);
        }
        assertThat(file).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFileThatWasLostMeanwhileIsNotReportedSynced(boolean remote) throws IOException {
        try (Node.Writer writer = node(remote).open(shard)) {
            writer.write(Page.BYTES, pages(1));
            Files.delete(file);
            assertThatThrownBy(writer::sync).isInstanceOf(IOException.class);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFailedSyncNeverSucceedsLater(boolean remote) throws IOException {
        try (Node.Writer writer = node(remote).open(shard)) {
            writer.write(Page.BYTES, pages(1));
            host.nodes.getFirst().failSyncs = true;
            assertThatThrownBy(writer::sync).hasMessageContaining("failed sync");

            host.nodes.getFirst().failSyncs = false;
            assertThatThrownBy(writer::sync).isInstanceOf(Node.Refused.class);
        }
    }
}
