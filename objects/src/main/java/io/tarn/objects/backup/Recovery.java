package io.tarn.objects.backup;

import io.tarn.cluster.Seed;
import io.tarn.cluster.StoreException;
import io.tarn.metadata.NamespaceRecovery;
import io.tarn.objects.Site;
import io.tarn.objects.Site.Part;
import io.tarn.objects.crypto.Keyring;
import io.tarn.objects.proto.BackupHeader;
import io.tarn.placement.ManagerRecovery;
import io.tarn.placement.ShelfService;
import io.tarn.placement.Shelves;
import io.tarn.placement.wire.Shelf;
import io.tarn.placement.wire.ShelfList;
import io.tarn.placement.wire.ShelvedFile;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Rebuilds both managers in one stopped process's folder. It only reads the nodes, its own and those of the processes
 * that wait for their managers.
 *
 * <p>Names come from the backup that was chosen. Layouts and the store's key come from the newest that there is, as an
 * older backup may name files and a master key that have been replaced.
 */
public final class Recovery {
    /**
     * What the operator asked for.
     *
     * @param file null for the newest backup on the nodes
     * @param hosts processes with nodes to ask, besides the peers and those that backups name
     * @param acceptLoss go on although containers are unreadable, or a newer backup may be out of reach
     */
    public record Request(@Nullable Path file, List<String> hosts, boolean acceptLoss, boolean dryRun) {}

    /**
     * What was recovered, or would be.
     *
     * @param moment every write that was acknowledged before it is back
     * @param unreadable containers with live bytes and too few files
     * @param unknownFiles shard files that no record names
     */
    public record Outcome(
            String store,
            Instant moment,
            String source,
            long containers,
            long unreadable,
            long unknownFiles,
            long unknownBytes,
            List<String> warnings) {}

    private interface Opener {
        InputStream open() throws IOException;
    }

    private record Source(String name, Opener opener, BackupHeader header) {
        static Source verified(String name, Opener opener) throws IOException {
            try (InputStream in = opener.open()) {
                return new Source(name, opener, BackupFile.read(in, BackupFile.SKIP, BackupFile.SKIP));
            } catch (IOException | StoreException e) {
                throw new IOException(name + " cannot be used: " + e.getMessage(), e);
            }
        }

        void read(BiConsumer<byte[], byte[]> names, BiConsumer<byte[], byte[]> containers) throws IOException {
            try (InputStream in = opener.open()) {
                if (!BackupFile.read(in, names, containers).equals(header)) {
                    throw new IOException(name + " changed while it was read");
                }
            }
        }
    }

    /** Counters go on from the time since then, which fits their 48 bits until 2094. */
    private static final Instant CLOCK_START = Instant.parse("2025-01-01T00:00:00Z");

    private static final int IDS_A_MILLISECOND = 128;
    private static final List<Part> MANAGERS = List.of(Part.CONTAINERS, Part.NAMESPACE);

    private final Site site;
    private final Request request;
    private final Shelves shelves;
    private final Map<String, ShelfList> answers = new TreeMap<>();
    private final Set<String> silent = new TreeSet<>();
    private final List<String> warnings = new ArrayList<>();
    private final List<BackupHeader> headers = new ArrayList<>();
    private long unknownFiles;
    private long unknownBytes;

    private Recovery(Site site, Request request) {
        this.site = site;
        this.request = request;
        this.shelves = new Shelves(site.network());
    }

    /**
     * Recovers, or changes nothing and says why in an IOException's one line.
     *
     * @param unknown told of each shard file that the backup does not know, as its host and path
     */
    public static Outcome run(Site site, Request request, Consumer<String> unknown) throws IOException {
        try {
            return new Recovery(site, request).run(unknown);
        } catch (StoreException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    private Outcome run(Consumer<String> unknown) throws IOException {
        refuseIfMetadataSurvives();
        ShelfService.serve(site.network(), site.nodeFolders(null));
        Path path = request.file();
        if (path != null && !Files.isRegularFile(path)) {
            throw new IOException(path + " is not a file");
        }
        Source file = path == null
                ? null
                : Source.verified(path.toString(), () -> new BufferedInputStream(Files.newInputStream(path)));
        ask(List.of(site.network().self()));
        ask(site.peers());
        ask(request.hosts());
        if (file != null) {
            ask(file.header.getHostsList());
        }
        Source shelved = newestOnNodes(file);
        Source names = file != null ? file : shelved;
        if (names == null) {
            throw new IOException("no sound backup is on the nodes of %s: name a file with --from%s%s"
                    .formatted(
                            site.isAlone() ? site.dirs() : answers.keySet(),
                            site.isAlone() ? "" : ", or another storage host with --ask",
                            warnings.isEmpty() ? "" : ". " + warnings.getFirst()));
        }
        Source layouts = shelved != null && isNewer(shelved.header, names.header) ? shelved : names;
        if (!layouts.equals(names)) {
            warnings.add("The nodes hold a newer backup, of %s, which later backups will replace."
                    .formatted(Instant.ofEpochMilli(layouts.header.getMillis())));
        }
        if (!silent.isEmpty()) {
            String absent = "No answer came from " + String.join(", ", silent);
            if (file == null && silent.size() >= names.header.getCopies()) {
                requireAcceptance(absent + ", where a newer backup may be");
            } else {
                warnings.add(absent + ", so the files there were not checked.");
            }
        }
        return rebuild(names, layouts, unknown);
    }

    private static boolean isNewer(BackupHeader one, BackupHeader other) {
        return one.getChange() == other.getChange()
                ? one.getMillis() > other.getMillis()
                : one.getChange() > other.getChange();
    }

    private void refuseIfMetadataSurvives() throws IOException {
        String advice = ", and recovery overwrites none. If too little of it is left to start, stop that process, "
                + "move its metadata folder aside, and try again";
        for (Part manager : MANAGERS) {
            for (Path dir : site.memberFolders(manager)) {
                if (Seed.holdsMember(dir)) {
                    throw new IOException(dir + " still holds metadata" + advice);
                }
            }
            for (String peer : site.peers()) {
                if (!peer.equals(site.network().self()) && holdsMember(peer, manager)) {
                    throw new IOException(peer + " still holds metadata" + advice);
                }
            }
        }
    }

    private boolean holdsMember(String peer, Part manager) throws IOException {
        try {
            return Seed.holdsMember(site.network(), peer, manager.label());
        } catch (StoreException e) {
            throw new IOException(
                    "%s may still hold metadata: start 'tarn node' there, or take it out of --peers on every host. %s"
                            .formatted(peer, e.getMessage()),
                    e);
        }
    }

    /** Returns whether any of them had not been asked before. */
    private boolean ask(List<String> hosts) {
        List<String> fresh = hosts.stream()
                .filter(host -> !answers.containsKey(host) && !silent.contains(host))
                .toList();
        answers.putAll(shelves.list(fresh));
        fresh.stream().filter(host -> !answers.containsKey(host)).forEach(silent::add);
        return !fresh.isEmpty();
    }

    private List<Shelf> folders() {
        return answers.values().stream()
                .flatMap(list -> list.getShelvesList().stream())
                .toList();
    }

    private String store(@Nullable Source file) throws IOException {
        Map<String, String> holders = new TreeMap<>();
        folders().forEach(shelf -> holders.putIfAbsent(shelf.getStore(), where(shelf)));
        if (file != null) {
            holders.putIfAbsent(file.header.getStore(), file.name);
        }
        if (holders.size() > 1) {
            throw new IOException(String.join(" and ", holders.values()) + " belong to different stores");
        }
        return holders.keySet().stream().findFirst().orElse("");
    }

    private String where(Shelf shelf) {
        return (site.isAlone() ? "" : shelf.getAddress() + ":") + shelf.getPath();
    }

    private @Nullable Source newestOnNodes(@Nullable Source file) throws IOException {
        Catalog catalog;
        for (boolean more = true; ; ) {
            catalog = new Catalog(shelves, answers.values(), store(file));
            if (!more) {
                break;
            }
            more = false;
            for (List<ShelvedFile> copies : catalog.backups.values()) {
                BackupHeader header = catalog.header(copies).orElse(null);
                if (header != null) {
                    headers.add(header);
                    more |= ask(header.getHostsList());
                }
            }
        }
        for (List<ShelvedFile> copies : catalog.backups.values()) {
            for (ShelvedFile copy : copies) {
                try {
                    return Source.verified(
                            where(copy.getShelf()) + "/backups/" + copy.getName(), () -> shelves.open(copy));
                } catch (IOException e) {
                    warnings.add(e.getMessage() + ".");
                }
            }
        }
        return null;
    }

    private Outcome rebuild(Source names, Source layouts, Consumer<String> unknown) throws IOException {
        long clockMillis =
                Math.max(System.currentTimeMillis(), layouts.header.getMillis()) - CLOCK_START.toEpochMilli();
        long clock = clockMillis * IDS_A_MILLISECOND;
        try (Seed nameSeed = new Seed(site.memberFolders(Part.NAMESPACE).getFirst());
                Seed containerSeed =
                        new Seed(site.memberFolders(Part.CONTAINERS).getFirst())) {
            boolean oneSource = layouts.equals(names);
            names.read(nameSeed::put, oneSource ? containerSeed::put : BackupFile.SKIP);
            NamespaceRecovery namespace = new NamespaceRecovery(nameSeed);
            Set<Long> retiring = namespace.retiring();
            Set<Long> needed = namespace.resume(clock);
            ManagerRecovery manager = new ManagerRecovery(containerSeed, needed);
            if (!oneSource) {
                layouts.read(BackupFile.SKIP, containerSeed::put);
                names.read(BackupFile.SKIP, manager::adopt);
            }
            // Even of a backup whose rows are damaged: the master key before it may be gone.
            headers.stream()
                    .filter(header -> isNewer(header, names.header))
                    .reduce((one, other) -> isNewer(one, other) ? one : other)
                    .ifPresent(newest -> namespace.putDocument(
                            Keyring.STORE_KEY_KIND, Keyring.STORE_KEY_NAME, newest.getStoreKey()));
            manager.resume(
                    retiring,
                    clock,
                    Math.toIntExact(Duration.ofMillis(clockMillis).toSeconds()));
            long unreadable = manager.inspect(shelves, folders(), silent, (shelf, file) -> {
                unknownFiles++;
                unknownBytes += file.getBytes();
                unknown.accept(where(shelf) + "/" + file.getName());
            });
            if (unreadable > 0) {
                requireAcceptance(
                        "%d of the %d containers that the backup needs have too few files on the %d nodes found"
                                .formatted(unreadable, needed.size(), folders().size()));
            }
            if (!request.dryRun()) {
                containerSeed.finish();
                nameSeed.finish();
                refuseIfMetadataSurvives();
                containerSeed.plant();
                nameSeed.plant();
            }
            return new Outcome(
                    names.header.getStore(),
                    Instant.ofEpochMilli(names.header.getMillis()),
                    names.name,
                    needed.size(),
                    unreadable,
                    unknownFiles,
                    unknownBytes,
                    List.copyOf(warnings));
        }
    }

    private void requireAcceptance(String loss) throws IOException {
        if (!request.acceptLoss() && !request.dryRun()) {
            throw new IOException(
                    loss + ". Nothing was changed. Bring back every disk and host that is left, or add --accept-loss");
        }
        warnings.add(loss + ".");
    }
}
