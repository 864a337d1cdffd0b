package io.tarn.objects.crypto;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a process gets its master key: from the file if there is one, else from the cluster's secret if there is one,
 * else from its data folders, where the first start makes it.
 */
public record MasterKeys(@Nullable Path file, @Nullable String clusterSecret, List<Path> dataFolders) {
    public MasterKeys {
        dataFolders = List.copyOf(dataFolders);
    }

    public static MasterKeys in(Path dataFolder) {
        return new MasterKeys(null, null, List.of(dataFolder));
    }

    List<Path> folderFiles() {
        return dataFolders.stream().map(folder -> folder.resolve("master.key")).toList();
    }

    @Override
    public String toString() {
        return file != null
                ? file.toString()
                : clusterSecret != null
                        ? "TARN_CLUSTER_SECRET"
                        : String.join(
                                ", ", folderFiles().stream().map(Path::toString).toList());
    }
}
