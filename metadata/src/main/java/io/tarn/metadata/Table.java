package io.tarn.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cluster.Key;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import java.nio.ByteBuffer;

/** The key layout. Each table's byte is stored, so it never changes. */
enum Table {
    /** name → bytes that never change, such as the store's id. */
    CONSTANT('i'),
    /** table → the last id handed out for it. */
    COUNTER('#'),
    /** name → Bucket. */
    BUCKET('B'),
    /** bucket id → Settings. */
    SETTINGS('E'),
    /** text(kind), name → opaque bytes. */
    DOCUMENT('D'),
    /** branch → Branch. */
    BRANCH('R'),
    /** branch, epoch → Hold. */
    HELD('H'),
    /** branch, ~epoch → nothing: the same epochs, newest first. */
    HELD_BACKWARDS('G'),
    /** branch, key → Row. Keys that start with FF are {@link VersionKeys}. Its counter gives versions their order. */
    CURRENT('c'),
    /** branch, text(key), ~born → Row that a held epoch still sees. The key without ~born marks that there are some. */
    HISTORY('h'),
    /** branch, epoch, key → nothing. Written only while the branch has a held epoch. */
    CHANGED('d'),
    /** id → Snapshot. */
    SNAPSHOT('S'),
    /** BUCKET--snap-NAME → id. */
    SNAPSHOT_NAME('N'),
    /** text(snapshot name), id → Pin. */
    PIN('P'),
    /** bucket name → Schedule. */
    SCHEDULE('T'),
    /** id → Origin. */
    ORIGIN('Q'),
    /** snapshot id, branch, born, key → nothing: each stored row that cites the snapshot. */
    CITED('l'),
    /** bucket id, text(key), upload id → Upload. */
    UPLOAD('u'),
    /** text(upload id), number → Part. */
    PART('v'),
    /** bucket id → the size of its unfinished uploads' parts, unless that is 0. */
    UPLOAD_BYTES('U'),
    /** blob → Blob. */
    BLOB('b'),
    /** container, offset → blob. */
    PLACED('p'),
    /** container → Container. */
    CONTAINER('C'),
    /** lease → Lease. */
    LEASE('L'),
    /** lease, container → nothing: the open containers. */
    LEASED('M'),
    /** id → Notice. */
    OUTBOX('O'),
    /** id → Chore. */
    CHORE('W'),
    /** The key of the last chore taken. */
    CHORES_DONE('X');

    static final byte[] NOTHING = {};
    /** Where a key's second part starts, after the table's byte and one number. */
    static final int SECOND = 1 + Long.BYTES;

    private final char tag;

    Table(char tag) {
        this.tag = tag;
    }

    Key key() {
        return Key.in(tag);
    }

    Key key(long first) {
        return key().number(first);
    }

    byte[] row(long id) {
        return key(id).bytes();
    }

    byte[] row(String name) {
        return key().tail(name.getBytes(UTF_8)).bytes();
    }

    byte[] all() {
        return key().bytes();
    }

    /** Ids start at 1 and are never reused. */
    long nextId(Transaction tx) {
        long id = lastId(tx) + 1;
        setLastId(tx, id);
        return id;
    }

    void setLastId(Transaction tx, long id) {
        tx.put(counter(), encode(id));
    }

    long lastId(View view) {
        byte[] last = view.get(counter());
        return last == null ? 0 : decode(last);
    }

    private byte[] counter() {
        return COUNTER.key().tail(all()).bytes();
    }

    static byte[] encode(long number) {
        return ByteBuffer.allocate(Long.BYTES).putLong(number).array();
    }

    static long decode(byte[] value) {
        return Key.numberAt(value, 0);
    }
}
