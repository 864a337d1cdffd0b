package io.tarn.placement;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.protobuf.ByteString;
import com.google.protobuf.Empty;
import io.tarn.cluster.DurableFiles;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.net.Call;
import io.tarn.cluster.net.Network;
import io.tarn.placement.wire.FilePiece;
import io.tarn.placement.wire.Shelf;
import io.tarn.placement.wire.ShelfList;
import io.tarn.placement.wire.ShelvedFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Serves the backups in this process's node folders. It needs no manager, and so works while there is none. Each folder
 * has a thread of its own, which a hung disk may keep.
 */
public final class ShelfService {
    static final Call<Empty, ShelfList> LIST = new Call<>("shelf.list", Empty.parser(), ShelfList.parser());
    static final Call<FilePiece, FilePiece> READ = new Call<>("shelf.read", FilePiece.parser(), FilePiece.parser());
    static final Call<FilePiece, Empty> APPEND = new Call<>("shelf.append", FilePiece.parser(), Empty.parser());
    static final Call<FilePiece, Empty> DELETE = new Call<>("shelf.delete", FilePiece.parser(), Empty.parser());
    /** A page of the shard files whose names follow the given one. */
    static final Call<FilePiece, ShelfList> SHARDS = new Call<>("shelf.shards", FilePiece.parser(), ShelfList.parser());

    static final int PIECE_BYTES = 1 << 20;

    private static final String FOLDER = "backups";
    private static final String NAME = "[0-9a-f]{16}-[0-9a-f]{16}\\.backup";
    private static final String SHARD_NAME = "[0-9a-f]{16}-\\d{1,10}-\\d{1,2}\\.shard";
    private static final String DRAFT = ".draft";
    private static final int SHARDS_A_PAGE = 100_000;
    /** Half of what compaction leaves for the metadata: the space that it frees waits for a backup. */
    private static final long LEAST_FREE_BYTES = 128 << 20;

    private static final int SMALL_DISK_SHARE = 64;
    private static final int WAITING_CALLS = 16;

    private interface Work<R> {
        R in(Path folder) throws IOException;
    }

    private final String self;
    private final Map<String, ExecutorService> threads = new LinkedHashMap<>();

    private ShelfService(String self, List<Path> folders) {
        this.self = self;
        for (Path folder : folders) {
            threads.put(
                    folder.toAbsolutePath().normalize().toString(),
                    new ThreadPoolExecutor(
                            0,
                            1,
                            5,
                            TimeUnit.SECONDS,
                            new ArrayBlockingQueue<>(WAITING_CALLS),
                            Thread.ofPlatform().name("tarn-backups").daemon().factory()));
        }
    }

    public static void serve(Network network, List<Path> folders) {
        ShelfService service = new ShelfService(network.self(), folders);
        network.serve(LIST, _ -> service.list());
        network.serve(READ, piece -> service.on(piece, folder -> read(file(folder, piece), piece.getPosition())));
        network.serve(APPEND, piece -> service.on(piece, folder -> append(file(folder, piece), piece)));
        network.serve(DELETE, piece -> service.on(piece, folder -> delete(file(folder, piece))));
        network.serve(SHARDS, after -> service.on(after, folder -> shards(folder, after.getName())));
    }

    /** Whether a store has kept shards in this folder. */
    public static boolean wasUsed(Path folder) {
        return LocalNode.wasUsed(folder);
    }

    private ShelfList list() {
        ShelfList.Builder all = ShelfList.newBuilder();
        for (String path : threads.keySet()) {
            try {
                all.mergeFrom(onThread(path, DiskThreads.PATIENCE, () -> list(path)));
            } catch (StoreException _) {
                // A folder that is wiped or broken holds nothing, and heartbeats say why.
            }
        }
        return all.build();
    }

    private ShelfList list(String path) throws IOException {
        Shelf shelf = shelf(path);
        ShelfList.Builder list = ShelfList.newBuilder().addShelves(shelf);
        Path dir = Path.of(path, FOLDER);
        for (String name : names(dir, name -> name.matches(NAME))) {
            list.addFiles(describe(dir, name).setShelf(shelf));
        }
        return list.build();
    }

    private static ShelfList shards(Path folder, String after) throws IOException {
        ShelfList.Builder list = ShelfList.newBuilder();
        for (String name : names(folder, name -> name.compareTo(after) > 0 && name.matches(SHARD_NAME))) {
            list.addFiles(describe(folder, name));
        }
        return list.build();
    }

    private static ShelvedFile.Builder describe(Path dir, String name) {
        return ShelvedFile.newBuilder()
                .setName(name)
                .setBytes(dir.resolve(name).toFile().length());
    }

    private static List<String> names(Path dir, Predicate<String> wanted) throws IOException {
        if (!Files.exists(dir)) return List.of();
        try (Stream<Path> files = Files.list(dir)) {
            return files.map(file -> file.getFileName().toString())
                    .filter(wanted)
                    .sorted()
                    .limit(SHARDS_A_PAGE)
                    .toList();
        }
    }

    private Shelf shelf(String path) throws IOException {
        NodeIdentity identity = NodeIdentity.parse(LocalNode.readIdentity(Path.of(path)), Path.of(path));
        if (identity == null) throw new IOException(path + " has no identity");
        return Shelf.newBuilder()
                .setAddress(self)
                .setPath(path)
                .setStore(identity.store().toString())
                .setNode(identity.number())
                .build();
    }

    private static Path file(Path folder, FilePiece piece) throws IOException {
        if (!piece.getName().matches(NAME)) throw new IOException("no backup has such a name");
        return folder.resolve(FOLDER).resolve(piece.getName());
    }

    private static FilePiece read(Path path, long position) throws IOException {
        try (FileChannel file = FileChannel.open(path)) {
            byte[] bytes = Channels.newInputStream(file.position(position)).readNBytes(PIECE_BYTES);
            return FilePiece.newBuilder().setBytes(ByteString.copyFrom(bytes)).build();
        }
    }

    /** Every piece is synced, so that neither a restart nor one long sync comes between them. */
    private static Empty append(Path path, FilePiece piece) throws IOException {
        Path dir = path.resolveSibling(".").normalize();
        if (piece.getPosition() == 0) {
            DurableFiles.createDirectories(dir);
            for (String name : names(dir, name -> name.endsWith(DRAFT))) Files.delete(dir.resolve(name));
        }
        FileStore disk = Files.getFileStore(dir);
        long spare = disk.getUsableSpace() - Math.min(LEAST_FREE_BYTES, disk.getTotalSpace() / SMALL_DISK_SHARE);
        if (spare < piece.getBytes().size()) throw new IOException("its disk is full");
        try (FileChannel file = FileChannel.open(draft(path), CREATE, WRITE)) {
            if (file.size() != piece.getPosition()) throw new IOException("a piece of the backup is missing");
            file.position(piece.getPosition());
            for (ByteBuffer rest = piece.getBytes().asReadOnlyByteBuffer(); rest.hasRemaining(); ) file.write(rest);
            file.force(false);
        }
        if (piece.getLast()) {
            Files.move(draft(path), path, StandardCopyOption.ATOMIC_MOVE);
            DurableFiles.syncDirectory(dir);
        }
        return Empty.getDefaultInstance();
    }

    private static Empty delete(Path path) throws IOException {
        Files.deleteIfExists(draft(path));
        Files.deleteIfExists(path);
        return Empty.getDefaultInstance();
    }

    private static Path draft(Path path) {
        return path.resolveSibling(path.getFileName() + DRAFT);
    }

    private <R> R on(FilePiece piece, Work<R> work) {
        String path = piece.getShelf().getPath();
        return onThread(path, Shelves.TIMEOUT, () -> {
            if (!shelf(path).equals(piece.getShelf())) throw new IOException("another folder is in its place");
            return work.in(Path.of(path));
        });
    }

    private <R> R onThread(String path, Duration patience, Callable<R> work) {
        ExecutorService thread = threads.get(path);
        String cause = "it is not among the data folders";
        try {
            if (thread != null) return thread.submit(work).get(patience.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            cause = String.valueOf(e.getCause()).replace("java.io.IOException: ", "");
        } catch (TimeoutException | RejectedExecutionException _) {
            cause = "its disk does not answer";
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            cause = "the process is stopping";
        }
        throw new StoreException(Reason.UNAVAILABLE, "%s at %s: %s".formatted(path, self, cause));
    }
}
