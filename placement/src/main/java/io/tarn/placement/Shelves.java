package io.tarn.placement;

import com.google.protobuf.ByteString;
import com.google.protobuf.Empty;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.net.Network;
import io.tarn.placement.wire.FilePiece;
import io.tarn.placement.wire.Shelf;
import io.tarn.placement.wire.ShelfList;
import io.tarn.placement.wire.ShelvedFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;

/** Calls the {@link ShelfService} of any process. Failures are {@link StoreException}s, also in the streams. */
public record Shelves(Network network) {
    static final Duration TIMEOUT = Duration.ofSeconds(30);

    /** What these processes hold, by address. Those that do not answer are left out. */
    public Map<String, ShelfList> list(Collection<String> hosts) {
        Map<String, CompletableFuture<ShelfList>> asked = new LinkedHashMap<>();
        for (String host : hosts) {
            asked.put(host, network.send(host, ShelfService.LIST, Empty.getDefaultInstance(), TIMEOUT));
        }
        Map<String, ShelfList> answers = new LinkedHashMap<>();
        asked.forEach((host, answer) -> answer.thenAccept(list -> answers.put(host, list))
                .exceptionally(_ -> null)
                .join());
        return answers;
    }

    void forEachShard(Shelf shelf, Consumer<ShelvedFile> action) {
        for (String after = ""; ; ) {
            List<ShelvedFile> page = network.call(
                            shelf.getAddress(),
                            ShelfService.SHARDS,
                            piece(shelf, after).build(),
                            TIMEOUT)
                    .getFilesList();
            if (page.isEmpty()) return;
            page.forEach(action);
            after = page.getLast().getName();
        }
    }

    /** Does its best: a file that stays is met again at the next pruning. */
    public void delete(Shelf shelf, String name) {
        network.send(shelf.getAddress(), ShelfService.DELETE, piece(shelf, name).build(), TIMEOUT)
                .exceptionally(_ -> null)
                .join();
    }

    public InputStream open(ShelvedFile file) {
        return new Reader(file);
    }

    /** Starts a file on each of these shelves. A shelf that fails is reported before the write throws. */
    public Writer create(List<Shelf> shelves, String name, Consumer<Shelf> onFailure) {
        return new Writer(shelves, name, onFailure);
    }

    private static FilePiece.Builder piece(Shelf shelf, String name) {
        return FilePiece.newBuilder().setShelf(shelf).setName(name);
    }

    private final class Reader extends InputStream {
        private final ShelvedFile file;
        private InputStream piece = InputStream.nullInputStream();
        private long position;

        Reader(ShelvedFile file) {
            this.file = file;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            if (length > 0 && piece.available() == 0) {
                Shelf shelf = file.getShelf();
                FilePiece request =
                        piece(shelf, file.getName()).setPosition(position).build();
                ByteString bytes = network.call(shelf.getAddress(), ShelfService.READ, request, TIMEOUT)
                        .getBytes();
                position += bytes.size();
                piece = bytes.newInput();
            }
            return piece.read(into, offset, length);
        }
    }

    /** The files get their name only at {@link #commit}. Closing without it removes them. */
    public final class Writer extends OutputStream {
        private final List<Shelf> shelves;
        private final String name;
        private final Consumer<Shelf> onFailure;
        private final ByteString.Output gathered = ByteString.newOutput();
        private long position;
        private boolean committed;

        private Writer(List<Shelf> shelves, String name, Consumer<Shelf> onFailure) {
            this.shelves = shelves;
            this.name = name;
            this.onFailure = onFailure;
        }

        @Override
        public void write(int b) {
            gathered.write(b);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) {
            gathered.write(bytes, offset, length);
            if (gathered.size() >= ShelfService.PIECE_BYTES) send(false);
        }

        /** Returns the size, once every copy is synced. */
        public long commit() {
            send(true);
            committed = true;
            return position;
        }

        private void send(boolean last) {
            ByteString bytes = gathered.toByteString();
            gathered.reset();
            Map<Shelf, CompletableFuture<Empty>> sent = new LinkedHashMap<>();
            for (Shelf shelf : shelves) {
                FilePiece.Builder piece =
                        piece(shelf, name).setPosition(position).setBytes(bytes).setLast(last);
                sent.put(shelf, network.send(shelf.getAddress(), ShelfService.APPEND, piece.build(), TIMEOUT));
            }
            StoreException failure = null;
            for (Map.Entry<Shelf, CompletableFuture<Empty>> call : sent.entrySet()) {
                try {
                    call.getValue().join();
                } catch (CompletionException e) {
                    onFailure.accept(call.getKey());
                    failure = Peers.refusal(e);
                }
            }
            if (failure != null) throw failure;
            position += bytes.size();
        }

        @Override
        public void close() {
            if (!committed) shelves.forEach(shelf -> delete(shelf, name));
        }
    }
}
