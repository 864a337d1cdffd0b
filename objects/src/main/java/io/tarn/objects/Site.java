package io.tarn.objects;

import io.tarn.cluster.DurableFiles;
import io.tarn.cluster.Group;
import io.tarn.cluster.Startup;
import io.tarn.cluster.net.Network;
import io.tarn.ec.Scheme;
import io.tarn.placement.PlacementConfig.Disk;
import io.tarn.placement.ShelfService;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One process's part in a store, and where on its disks each part lives.
 *
 * @param dirs one for each disk, holding {@code metadata} and {@code nodes}
 * @param peers the first metadata members; empty if this process is the whole store
 */
public record Site(
        List<Path> dirs,
        Set<Part> parts,
        Network network,
        List<String> peers,
        String rack,
        String deviceClass,
        String cacheGroup) {
    public enum Part {
        NAMESPACE,
        CONTAINERS,
        STORAGE;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    private static final int FOLDERS_ON_A_LONE_DISK = 6;
    private static final int DISKS_FOR_THREE_PARITY = 9;

    public Site {
        dirs = List.copyOf(dirs);
        for (Path dir : dirs) {
            if (dirs.stream()
                            .filter(other -> other.normalize().startsWith(dir.normalize()))
                            .count()
                    > 1) {
                throw new IllegalArgumentException("the data folder " + dir + " is named twice, or holds another");
            }
        }
    }

    /** A whole store in one process. */
    public static Site alone(List<Path> dirs) {
        return new Site(dirs, EnumSet.allOf(Part.class), Network.alone(), List.of(), "", "capacity", "");
    }

    public boolean isAlone() {
        return peers.isEmpty();
    }

    /** For a step of starting that needs a manager. */
    public <T, E extends Exception> T untilAvailable(Startup.Step<T, E> step) throws E {
        return Startup.untilAvailable(peers, step);
    }

    /** The data folders, with any dead disks last. */
    public List<Path> dirsByHealth() {
        if (dirs.size() == 1) {
            return dirs;
        }
        List<Path> working = dirs.stream().filter(Site::takesWrites).toList();
        return Stream.concat(working.stream(), dirs.stream()).distinct().toList();
    }

    private static boolean takesWrites(Path dir) {
        try {
            DurableFiles.createDirectories(dir);
            Files.delete(Files.createTempFile(dir, "probe", null));
            return true;
        } catch (IOException _) {
            return false;
        }
    }

    /** Where a member of this manager may be, with any dead disks last. */
    public List<Path> memberFolders(Part part) {
        return dirsByHealth().stream()
                .map(dir -> dir.resolve("metadata").resolve(part.label()))
                .toList();
    }

    public List<Path> nodeFolders(@Nullable Scheme scheme) {
        return disks(scheme).stream().flatMap(disk -> disk.folders().stream()).toList();
    }

    /** A process alone has a member on enough disks to lose as many as its data can. Members that exist stay. */
    Group manager(Part part, @Nullable Scheme scheme) {
        String name = part.label();
        List<Path> places = memberFolders(part);
        long existing = places.stream().filter(Files::exists).count();
        long wanted = isAlone() ? 2L * spareMembers(scheme) + 1 : parts.contains(part) ? 1 : 0;
        if (wanted == 0 && existing > 0) {
            throw new IllegalArgumentException(
                    "this node's folder holds a member of the %s manager: give it that role, or take it out with 'tarn cluster remove' and delete metadata/%s"
                            .formatted(name, name));
        }
        List<Path> members = places.stream()
                .sorted(Comparator.comparing(place -> !Files.exists(place)))
                .limit(Math.max(wanted, existing))
                .toList();
        boolean used = nodeFolders(scheme).stream().anyMatch(ShelfService::wasUsed);
        return new Group(name, members, network, peers, used);
    }

    /** How many of its disks a process alone can lose, as far as its metadata goes. */
    public int spareMembers(@Nullable Scheme scheme) {
        int parity = scheme != null ? scheme.parity() : dirs.size() >= DISKS_FOR_THREE_PARITY ? 3 : 2;
        return Math.min(parity, (dirs.size() - 1) / 2);
    }

    List<Disk> disks(@Nullable Scheme scheme) {
        if (!parts.contains(Part.STORAGE)) {
            return List.of();
        }
        boolean loneDisk = isAlone() && dirs.size() == 1;
        int fewest = loneDisk ? Math.max(FOLDERS_ON_A_LONE_DISK, scheme == null ? 0 : scheme.shards()) : 1;
        return dirs.stream().map(dir -> new Disk(dir, folders(dir, fewest))).toList();
    }

    /** Also all that were made before: they still hold shards. */
    private static List<Path> folders(Path dir, int fewest) {
        int count = Scheme.MAX_DATA + Scheme.MAX_PARITY;
        while (count > fewest && !Files.exists(folder(dir, count))) {
            count--;
        }
        return IntStream.rangeClosed(1, count)
                .mapToObj(number -> folder(dir, number))
                .toList();
    }

    private static Path folder(Path dir, int number) {
        return dir.resolve("nodes").resolve(Integer.toString(number));
    }
}
