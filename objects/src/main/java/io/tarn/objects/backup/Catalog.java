package io.tarn.objects.backup;

import io.tarn.cluster.StoreException;
import io.tarn.objects.proto.BackupHeader;
import io.tarn.placement.Shelves;
import io.tarn.placement.wire.ShelfList;
import io.tarn.placement.wire.ShelvedFile;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;

/** The backups that some processes have on their nodes. Nothing else records them. */
final class Catalog {
    /** The copies of each, by name: the newest first. */
    final NavigableMap<String, List<ShelvedFile>> backups = new TreeMap<>(Comparator.reverseOrder());

    private final Shelves shelves;

    Catalog(Shelves shelves, Collection<ShelfList> lists, String store) {
        this.shelves = shelves;
        lists.stream()
                .flatMap(list -> list.getFilesList().stream())
                .filter(file -> file.getShelf().getStore().equals(store))
                .forEach(file -> backups.computeIfAbsent(file.getName(), _ -> new ArrayList<>())
                        .add(file));
    }

    /**
     * Sorts after every name here, unless one is of a later change. Its end is random, as a deposed leader deletes the
     * name that it was writing.
     */
    String nextName(long change) {
        long last = backups.isEmpty()
                ? 0
                : Long.parseUnsignedLong(backups.firstKey().substring(17, 25), 16);
        return "%016x-%08x%08x.backup"
                .formatted(change, last + 1, ThreadLocalRandom.current().nextInt());
    }

    /** From the first of these copies whose header is sound. */
    Optional<BackupHeader> header(List<ShelvedFile> copies) {
        for (ShelvedFile copy : copies) {
            try (InputStream in = shelves.open(copy)) {
                return Optional.of(BackupFile.readHeader(in));
            } catch (IOException | StoreException _) {
                // The next may be sound.
            }
        }
        return Optional.empty();
    }
}
