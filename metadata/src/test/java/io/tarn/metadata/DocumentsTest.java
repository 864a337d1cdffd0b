package io.tarn.metadata;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.tarn.cluster.Group;
import io.tarn.cluster.StoreException;
import io.tarn.metadata.Documents.Change;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DocumentsTest {
    private static final ByteString ONE = ByteString.copyFromUtf8("1");

    @Test
    void aChangeIsWholeOrNothing(@TempDir Path dir) throws IOException {
        try (Namespace namespace = Namespace.open(Group.alone("namespace", dir))) {
            Documents documents = namespace.documents();
            documents.change(List.of(
                    new Change("user", "a", null, ONE),
                    new Change("user", "ab", null, ByteString.EMPTY),
                    new Change("users", "a", null, ONE)));
            long revision = documents.revision();
            assertThatThrownBy(() -> documents.change(
                            List.of(new Change("user", "a", ONE, null), new Change("user", "ab", null, ONE))))
                    .isInstanceOfSatisfying(
                            StoreException.class,
                            e -> assertThat(e.reason()).isEqualTo(StoreException.Reason.CONFLICT));
            assertThat(documents.revision()).isEqualTo(revision);
            assertThat(documents.list("user", "", "", 9))
                    .extracting(Documents.Document::name)
                    .containsExactly("a", "ab");
            assertThat(documents.list("user", "a", "a", 9))
                    .extracting(Documents.Document::name)
                    .containsExactly("ab");

            documents.change(List.of(new Change("user", "a", ONE, null)));
            assertThat(documents.get("user", "a")).isNull();
            assertThat(documents.revision()).isGreaterThan(revision);
        }
    }

    @Test
    void settingsShowInSnapshotsAndEndWithTheirBucket(@TempDir Path dir) throws IOException {
        try (Namespace namespace = Namespace.open(Group.alone("namespace", dir))) {
            Buckets buckets = namespace.buckets();
            buckets.create("data", Map.of("a", ONE), false);
            namespace.snapshots().create("data--snap-s", "", "");
            buckets.putSetting("data", "b", ONE);
            buckets.putSetting("data", "a", null);
            assertThat(buckets.settings("data--snap-s"))
                    .isEqualTo(Map.of("b", ONE))
                    .isSameAs(buckets.settings("data"));
            namespace.clones().create("data", "clone");
            assertThat(buckets.settings("clone")).isEmpty();

            namespace.snapshots().delete("data--snap-s", false);
            buckets.delete("data");
            buckets.create("data");
            assertThat(buckets.settings("data")).isEmpty();
        }
    }
}
