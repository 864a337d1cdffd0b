package io.tarn.gateway.iam;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.tarn.cluster.StoreException;
import io.tarn.gateway.proto.AccessKey;
import io.tarn.gateway.proto.Entity;
import io.tarn.gateway.proto.EntityOrBuilder;
import io.tarn.metadata.Documents;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One transaction on the stored identities. It sees its own writes, except in {@link #all}.
 *
 * <p>Every commit replaces one stamp, which the transaction read before anything else. So all that it read, scans
 * included, still holds when it commits, whatever other gateways do. Identities change too rarely to need finer locks.
 */
final class Records {
    static final int FORMAT = 1;

    private static final String STAMP = "iam-stamp";
    private static final int PAGE = 200;

    /** Ample for the policies that one holder may have, unless they are mostly white space. */
    private static final int MAX_RECORD_BYTES = 128 << 10;

    private record Address(String kind, String name) {
        Address(Kind kind, String name) {
            this("iam-" + kind.word, sortKey(name));
        }
    }

    private final Documents documents;
    private final Map<Address, Optional<ByteString>> writes = new LinkedHashMap<>();
    private final @Nullable ByteString stamp;

    Records(Documents documents) {
        this.documents = documents;
        this.stamp = read(new Address(STAMP, STAMP));
    }

    /** Names are unique, and are found and listed, without regard to case. */
    static String sortKey(String name) {
        return name.toLowerCase(Locale.ROOT);
    }

    @Nullable
    Entity find(Kind kind, String name) {
        if (name.isEmpty() || name.length() > Parameters.MAX_NAME_CHARS) {
            return null;
        }
        Address address = new Address(kind, name);
        Optional<ByteString> written = writes.get(address);
        ByteString bytes = written == null ? read(address) : written.orElse(null);
        return bytes == null ? null : parse(bytes);
    }

    Entity get(Kind kind, String name) {
        Entity entity = find(kind, name);
        if (entity == null) {
            throw kind.missing(name);
        }
        return entity;
    }

    @Nullable
    Entity findByArn(Kind kind, String arn) {
        Entity builtIn = kind == Kind.POLICY ? BuiltInPolicies.find(arn) : null;
        Entity entity = builtIn == null ? find(kind, kind.nameIn(arn)) : builtIn;
        return entity != null && entity.getArn().equals(arn) ? entity : null;
    }

    Entity getByArn(Kind kind, String arn) {
        Entity entity = findByArn(kind, arn);
        if (entity == null) {
            throw kind.missing(arn);
        }
        return entity;
    }

    @Nullable
    String idOf(String arn) {
        Entity user = findByArn(Kind.USER, arn);
        Entity entity = user == null ? findByArn(Kind.ROLE, arn) : user;
        return entity == null ? null : entity.getId();
    }

    /** Takes an access key, or a user's ID. */
    @Nullable
    Entity userOf(String key) {
        Entity index = find(Kind.INDEX, key);
        return index == null ? null : find(Kind.USER, index.getOwner());
    }

    Stream<Entity> all(Kind kind) {
        return after(kind, "");
    }

    /** In the order of their sort keys, and read a page at a time. */
    Stream<Entity> after(Kind kind, String sortKey) {
        return Stream.iterate(
                        page(kind, sortKey),
                        page -> !page.isEmpty(),
                        page -> page(kind, sortKey(page.getLast().getName())))
                .flatMap(List::stream);
    }

    void create(Kind kind, Entity.Builder entity) {
        if (find(kind, entity.getName()) != null) {
            throw IamError.EntityAlreadyExists.because(
                    "The " + kind.word + " " + entity.getName() + " already exists.");
        }
        put(kind, entity);
    }

    void put(Kind kind, Entity.Builder entity) {
        ByteString bytes = entity.setFormat(FORMAT).build().toByteString();
        if (bytes.size() > MAX_RECORD_BYTES) {
            throw IamError.LimitExceeded.because(
                    "A " + kind.word + " may take at most 128 KiB, with its policies and their white space.");
        }
        delete(kind, entity.getName());
        writes.put(new Address(kind, entity.getName()), Optional.of(bytes));
        indexKeys(kind, entity)
                .forEach(key -> put(Kind.INDEX, Entity.newBuilder().setName(key).setOwner(entity.getName())));
    }

    void delete(Kind kind, String name) {
        Entity old = find(kind, name);
        if (old != null) {
            indexKeys(kind, old).forEach(key -> delete(Kind.INDEX, key));
            writes.put(new Address(kind, name), Optional.empty());
        }
    }

    private static Stream<String> indexKeys(Kind kind, EntityOrBuilder entity) {
        return kind == Kind.USER
                ? Stream.concat(
                        Stream.of(entity.getId()), entity.getKeysList().stream().map(AccessKey::getId))
                : Stream.of();
    }

    /** False if another transaction came first. Then nothing has changed. */
    boolean commit() {
        if (writes.isEmpty()) {
            return true;
        }
        List<Documents.Change> changes = new ArrayList<>();
        changes.add(new Documents.Change(STAMP, STAMP, stamp, ByteString.copyFromUtf8(Secrets.newId(""))));
        writes.forEach((address, value) ->
                changes.add(new Documents.Change(address.kind(), address.name(), read(address), value.orElse(null))));
        try {
            documents.change(changes);
            return true;
        } catch (StoreException e) {
            if (e.reason() != StoreException.Reason.CONFLICT) {
                throw e;
            }
            return false;
        }
    }

    /** Whether the identities have changed since this began, so that its reads may not fit together. */
    boolean isStale() {
        return !Objects.equals(stamp, read(new Address(STAMP, STAMP)));
    }

    private @Nullable ByteString read(Address address) {
        return documents.get(address.kind(), address.name());
    }

    private List<Entity> page(Kind kind, String after) {
        return documents.list(new Address(kind, "").kind(), "", after, PAGE).stream()
                .map(document -> parse(document.value()))
                .toList();
    }

    private static Entity parse(ByteString bytes) {
        try {
            Entity entity = Entity.parseFrom(bytes);
            if (entity.getFormat() != FORMAT) {
                throw new StoreException(
                        StoreException.Reason.INTERNAL,
                        "an identity is stored in format " + entity.getFormat() + ", and this Tarn reads " + FORMAT);
            }
            return entity;
        } catch (InvalidProtocolBufferException e) {
            throw new IllegalStateException("a stored identity cannot be read", e);
        }
    }
}
