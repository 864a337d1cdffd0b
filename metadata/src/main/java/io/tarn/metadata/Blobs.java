package io.tarn.metadata;

import com.google.protobuf.ByteString;
import io.tarn.cluster.Cursor;
import io.tarn.cluster.Key;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Blob;
import io.tarn.metadata.proto.Chore;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Extent;
import io.tarn.metadata.proto.Part;
import io.tarn.metadata.proto.Placed;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Blobs: where bytes are, and how many rows and parts refer to them. Blob 0 is the empty one, and has no record. */
public final class Blobs {
    private final Log log;

    Blobs(Log log) {
        this.log = log;
    }

    /** The live extents of a container, in order, from an offset. */
    public List<Placed> placedIn(long container, long fromOffset, int limit) {
        return log.read(view -> {
            List<Placed> placed = new ArrayList<>();
            try (Cursor cursor = view.scan(placedKey(container, fromOffset), Table.PLACED.row(container + 1))) {
                for (; cursor.valid() && placed.size() < limit; cursor.next()) {
                    long blob = Table.decode(cursor.value());
                    long offset = Key.numberAt(cursor.key(), Table.SECOND);
                    get(view, blob).getExtentsList().stream()
                            .filter(extent -> extent.getContainer() == container && extent.getOffset() == offset)
                            .forEach(extent -> placed.add(Placed.newBuilder()
                                    .setBlob(blob)
                                    .setExtent(extent)
                                    .build()));
                }
            }
            return placed;
        });
    }

    /** Points blobs at synced copies of their bytes: {@code to} holds all of {@code from}, one after the other. */
    public void move(List<Placed> from, List<Extent> to) {
        log.submit(Command.newBuilder()
                .setMove(Command.Move.newBuilder().addAllFrom(from).addAllTo(to)));
    }

    /** Where a piece's bytes are now. Empty if the blob is gone. */
    public List<Extent> extents(long id) {
        Blob blob = log.read(view -> view.get(Table.BLOB.row(id), Blob.parser()));
        return blob == null ? List.of() : blob.getExtentsList();
    }

    /** The highest ID that any blob has had. */
    public long lastId() {
        return log.read(Table.BLOB::lastId);
    }

    /** Empty if it has not been recorded, or the blob is gone. */
    public ByteString sha256(long id) {
        Blob blob = log.read(view -> view.get(Table.BLOB.row(id), Blob.parser()));
        return blob == null ? ByteString.EMPTY : blob.getSha256();
    }

    /** Keeps the SHA-256 of each blob that still exists. */
    public void recordSha256(Map<Long, ByteString> digests) {
        Command.Digests.Builder command = Command.Digests.newBuilder();
        digests.forEach((blob, digest) -> command.addBlobs(blob).addSha256(digest));
        log.submitGrowth(Command.newBuilder().setRecordDigests(command));
    }

    /** The extents that hold a range of the bytes that these hold. */
    public static List<Extent> slice(List<Extent> extents, long offset, long length) {
        List<Extent> slice = new ArrayList<>();
        long start = 0;
        for (Extent extent : extents) {
            long from = Math.max(offset, start);
            long to = Math.min(offset + length, start + extent.getLength());
            if (from < to) {
                slice.add(extent.toBuilder()
                        .setOffset(extent.getOffset() + from - start)
                        .setLength(to - from)
                        .build());
            }
            start += extent.getLength();
        }
        return slice;
    }

    static Blob get(View view, long id) {
        return Records.require(view, Table.BLOB.row(id), Blob.parser());
    }

    /** The caller must retain it in the same command. */
    static long create(Transaction tx, List<Extent> extents) {
        if (extents.isEmpty()) {
            return 0;
        }
        long id = Table.BLOB.nextId(tx);
        extents.forEach(extent -> place(tx, id, extent));
        tx.put(Table.BLOB.row(id), Blob.newBuilder().addAllExtents(extents).build());
        return id;
    }

    /** A blob made of others. The caller must retain it in the same command. */
    static long join(Transaction tx, List<Part> parts) {
        long id = Table.BLOB.nextId(tx);
        parts.forEach(part -> retain(tx, part.getBlob()));
        tx.put(Table.BLOB.row(id), Blob.newBuilder().addAllParts(parts).build());
        return id;
    }

    static void retain(Transaction tx, long id) {
        if (id != 0) {
            count(tx, id, get(tx, id), 1);
        }
    }

    static void release(Transaction tx, long id) {
        if (id == 0) {
            return;
        }
        Blob blob = get(tx, id);
        if (blob.getReferences() > 1) {
            count(tx, id, blob, -1);
        } else if (blob.getPartsCount() > 0) {
            // One request may delete a thousand objects of ten thousand parts each. The chore takes the reference.
            Chores.add(tx, Chore.newBuilder().setReleaseBlob(id));
        } else {
            delete(tx, id);
        }
    }

    /** Returns the rows that it took. */
    static int delete(Transaction tx, long id) {
        Blob blob = get(tx, id);
        tx.delete(Table.BLOB.row(id));
        blob.getExtentsList().forEach(extent -> unplace(tx, extent));
        blob.getPartsList().forEach(part -> release(tx, part.getBlob()));
        return 1 + blob.getPartsCount();
    }

    static void move(Transaction tx, Command.Move move) {
        long offset = 0;
        for (Placed from : move.getFromList()) {
            Extent old = from.getExtent();
            Blob blob = tx.get(Table.BLOB.row(from.getBlob()), Blob.parser());
            int index = blob == null ? -1 : blob.getExtentsList().indexOf(old);
            // If it was deleted meanwhile, its copy is dead space from the start.
            if (blob != null && index >= 0) {
                List<Extent> copies = slice(move.getToList(), offset, old.getLength());
                if (copies.stream().mapToLong(Extent::getLength).sum() != old.getLength()) {
                    throw new IllegalArgumentException("the copy of blob " + from.getBlob() + " is short");
                }
                copies.forEach(copy -> place(tx, from.getBlob(), copy));
                unplace(tx, old);
                List<Extent> extents = new ArrayList<>(blob.getExtentsList());
                extents.remove(index);
                extents.addAll(index, copies);
                tx.put(
                        Table.BLOB.row(from.getBlob()),
                        blob.toBuilder().clearExtents().addAllExtents(extents).build());
            }
            offset += old.getLength();
        }
    }

    static void recordDigests(Transaction tx, Command.Digests digests) {
        for (int i = 0; i < digests.getBlobsCount(); i++) {
            byte[] key = Table.BLOB.row(digests.getBlobs(i));
            Blob blob = tx.get(key, Blob.parser());
            if (blob != null && blob.getSha256().isEmpty()) {
                tx.put(key, blob.toBuilder().setSha256(digests.getSha256(i)).build());
            }
        }
    }

    private static void count(Transaction tx, long id, Blob blob, int change) {
        tx.put(
                Table.BLOB.row(id),
                blob.toBuilder().setReferences(blob.getReferences() + change).build());
    }

    private static void place(Transaction tx, long blob, Extent extent) {
        Containers.commit(tx, extent);
        tx.put(placedKey(extent.getContainer(), extent.getOffset()), Table.encode(blob));
    }

    private static void unplace(Transaction tx, Extent extent) {
        tx.delete(placedKey(extent.getContainer(), extent.getOffset()));
        Containers.free(tx, extent);
    }

    private static byte[] placedKey(long container, long offset) {
        return Table.PLACED.key(container).number(offset).bytes();
    }
}
