package io.tarn.objects;

import static io.tarn.objects.TestStore.ALWAYS;
import static io.tarn.objects.TestStore.inputs;
import static io.tarn.objects.TestStore.refused;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Lineage;
import io.tarn.metadata.proto.Origin;
import io.tarn.metadata.proto.UploadName;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LineageTest extends SharedStoreTest {
    private String models;

    @BeforeEach
    void createModels() {
        models = newName();
        tarn.names().buckets().create(models);
    }

    private void train(String model, String snapshots) {
        tarn.put(models, model, NEW, inputs(snapshots), ALWAYS);
    }

    private static List<String> uses(String name, String... key) {
        List<Lineage.Use> uses = new ArrayList<>();
        if (key.length == 0) {
            tarn.names().lineage().usesOf(name, uses::add);
        } else {
            tarn.names().lineage().usesOf(name, key[0], uses::add);
        }
        return uses.stream()
                .map(use -> use.key() + (use.keyState() == null ? "" : " " + use.keyState()))
                .toList();
    }

    @Test
    void answersBothWaysThroughClonesThatHaveGone() {
        tarn.put(bucket, "photo", OLD);
        tarn.put(bucket, "label", OLD);
        String raw = snapshot("raw");
        String middle = cloneOf(raw);
        String cleaned = cloneOf(middle);
        List.of("photo", "label").forEach(key -> tarn.delete(middle, key));
        tarn.names().buckets().delete(middle);
        tarn.delete(cleaned, "photo");
        tarn.put(cleaned, "label", NEW);
        String clean = tarn.snapshot(cleaned + "--snap-clean");
        train("first", raw);
        train("second", " " + clean + " ," + clean);
        tarn.collect();

        Lineage.Input input = tarn.names().lineage().inputsOf(models, "second").getFirst();
        assertThat(input.snapshot()).isEqualTo(clean);
        assertThat(input.origins()).extracting(Origin::getSource).containsExactly(middle, raw);
        assertThat(uses(raw)).containsExactly("first", "second");
        assertThat(uses(bucket)).containsExactly("first", "second");
        assertThat(uses(clean)).containsExactly("second");
        assertThat(uses(bucket, "label")).containsExactly("first SAME", "second OTHER_VERSION");
        assertThat(uses(raw, "label")).containsExactly("first SAME");
        tarn.delete(bucket, "photo");
        assertThat(uses(bucket, "photo")).containsExactly("first OTHER_VERSION");
    }

    @Test
    void aCitedSnapshotStaysWhileAnyBucketOrSnapshotHasTheObject() {
        String data = snapshot("a");
        train("model", data);
        assertThat(refused(Reason.CONFLICT, () -> deleteSnapshot(data)))
                .hasMessageContaining("s3://" + models + "/model");
        String clone = cloneOf(models);
        String release = tarn.snapshot(clone + "--snap-release");
        tarn.delete(models, "model");
        tarn.delete(clone, "model");
        assertThat(refused(Reason.CONFLICT, () -> deleteSnapshot(data)))
                .hasMessageContaining("s3://" + release + "/model");
        deleteSnapshot(release);
        deleteSnapshot(data);
    }

    @Test
    void aNameThatIsUsedAgainIsAnotherSnapshot() {
        String data = snapshot("a");
        train("model", data);
        UploadName late = tarn.startUpload(models, "late", inputs(data));
        tarn.putPart(late, 1, OLD);
        tarn.names().snapshots().delete(data, true);
        snapshot("a");
        tarn.copy(models, "model", models, "copy");
        assertThat(tarn.names().lineage().inputsOf(models, "copy"))
                .extracting(Lineage.Input::deleted)
                .containsExactly(true);
        assertThat(uses(data)).isEmpty();
        assertThat(uses(bucket, "any")).containsExactly("copy UNKNOWN", "model UNKNOWN");
        refused(Reason.INVALID_ARGUMENT, () -> tarn.complete(late, 1));
    }

    @Test
    void anUnknownInputIsRefused() {
        String data = snapshot("a");
        for (String named : List.of("", bucket, data + ",", data + "," + bucket + "--snap-absent")) {
            refused(Reason.INVALID_ARGUMENT, () -> train("model", named));
            refused(Reason.INVALID_ARGUMENT, () -> tarn.startUpload(models, "model", inputs(named)));
        }
        refused(Reason.NO_SUCH_KEY, () -> tarn.get(models, "model"));
    }
}
