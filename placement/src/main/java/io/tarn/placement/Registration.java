package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.placement.PlacementConfig.Disk;
import io.tarn.placement.stored.NodeRecord;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out at start which node each folder is. One with an identity keeps its number wherever it has moved. For one
 * without, the manager gives the number that its place had, or else a new one.
 */
final class Registration {
    private static final Logger LOG = LoggerFactory.getLogger(Registration.class);

    private static final int UNKNOWN = 0;

    private record Found(Disk disk, Path folder, int number) {}

    private Registration() {}

    /** Returns each folder's record. Throws {@link IllegalStateException} for one that must not be used. */
    static Map<Path, NodeRecord> register(PlacementConfig config, UUID store, ContainerManager manager) {
        Map<Path, NodeRecord> folders = new LinkedHashMap<>();
        for (Found found : identify(config, store)) {
            NodeRecord draft = NodeRecord.newBuilder()
                    .setNumber(found.number)
                    .setAddress(config.manager().network().self())
                    .setRack(config.rack())
                    .setMount(Mounts.of(found.folder))
                    .setDeviceClass(config.deviceClass())
                    .setDisk(found.disk.dir().toAbsolutePath().normalize().toString())
                    .setPath(found.folder.toAbsolutePath().normalize().toString())
                    .build();
            try {
                folders.put(found.folder, manager.register(draft));
            } catch (StoreException e) {
                if (e.reason() != Reason.CONFLICT) throw e;
                String refusal = found.folder + " cannot be used: " + e.getMessage();
                if (config.disks().size() == 1) throw new IllegalStateException(refusal, e);
                LOG.warn(refusal);
            }
        }
        return folders;
    }

    /** Those with an identity come first: each may give up a place, or take one. */
    private static List<Found> identify(PlacementConfig config, UUID store) {
        List<Found> found = new ArrayList<>();
        Map<Integer, Path> seen = new TreeMap<>();
        for (Disk disk : config.disks()) {
            for (Path folder : disk.folders()) {
                int number = numberOf(folder, store);
                Path twin = number == UNKNOWN ? null : seen.put(number, folder);
                if (twin != null)
                    throw new IllegalStateException("%s and %s both hold node %d".formatted(twin, folder, number));
                found.add(new Found(disk, folder, number));
            }
        }
        found.sort(Comparator.comparing(folder -> folder.number == UNKNOWN));
        return found;
    }

    private static int numberOf(Path folder, UUID store) {
        try {
            NodeIdentity identity = NodeIdentity.parse(LocalNode.readIdentity(folder), folder, store);
            return identity == null ? UNKNOWN : identity.number();
        } catch (IOException _) {
            return UNKNOWN; // a dead disk, which its first inspection reports
        }
    }
}
