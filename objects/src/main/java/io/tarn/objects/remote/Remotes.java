package io.tarn.objects.remote;

import static io.tarn.objects.Refusals.invalid;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Documents;
import io.tarn.objects.Formats;
import io.tarn.objects.Managers;
import io.tarn.objects.proto.StoredRemote;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.s3.S3Client;

/** External S3 services that an admin has registered. The AWS SDK is not loaded until one is used. Thread-safe. */
public final class Remotes implements AutoCloseable {
    /** The keys that sign requests to a remote. */
    public record Keys(String accessKey, String secretKey) {
        private static final Pattern KEY = Pattern.compile("\\p{Graph}{1,256}");

        public Keys {
            if (!KEY.matcher(accessKey).matches() || !KEY.matcher(secretKey).matches()) {
                throw invalid("A remote's keys each have 1 to 256 ASCII characters, and no blank.");
            }
        }

        @Override
        public String toString() {
            return "Keys[hidden]";
        }
    }

    /** A remote, and what needs it. */
    public record Entry(Remote remote, List<String> users) {}

    private record Connection(ByteString sealedSecretKey, S3Client client) {}

    private static final String KIND = "remote";
    private static final int MOST = 100;

    private final Managers managers;
    private final Documents documents;
    // Guarded by this.
    private final Map<String, Connection> connections = new HashMap<>();

    public Remotes(Managers managers) {
        this.managers = managers;
        this.documents = managers.namespace().documents();
    }

    /** Refuses one that does not answer, or does not take the keys. */
    public void add(Remote remote, Keys keys) {
        if (documents.get(KIND, remote.name()) != null) {
            throw new StoreException(Reason.CONFLICT, "There is already a remote named " + remote.name() + ".");
        }
        if (list().size() >= MOST) {
            throw invalid("A store may have at most 100 remotes.");
        }
        Probes.requireAnswer(remote, keys);
        StoredRemote.Builder stored = StoredRemote.newBuilder()
                .setVersion(Formats.VERSION)
                .setUrl(remote.url().toString())
                .setRegion(remote.region())
                .setCa(remote.ca());
        ByteString value = seal(remote.name(), keys, stored).build().toByteString();
        documents.change(List.of(new Documents.Change(KIND, remote.name(), null, value)));
    }

    /** Tries the new keys first. Every process uses them from its next request on. */
    public void replaceKeys(String name, Keys keys) {
        Probes.requireAnswer(describe(name, parse(name, read(name))), keys);
        update(name, stored -> seal(name, keys, stored));
    }

    /** In order of name. */
    public List<Entry> list() {
        return documents.list(KIND, "", "", 2 * MOST).stream()
                .map(document -> {
                    StoredRemote stored = parse(document.name(), document.value());
                    return new Entry(describe(document.name(), stored), List.copyOf(stored.getUsersList()));
                })
                .toList();
    }

    /** Fails with {@code CONFLICT} while it is in use. */
    public void remove(String name) {
        ByteString value = read(name);
        List<String> users = parse(name, value).getUsersList();
        if (!users.isEmpty()) {
            throw new StoreException(
                    Reason.CONFLICT,
                    "The remote " + name + " is used by " + String.join(", ", users) + ". Remove that first.");
        }
        documents.change(List.of(new Documents.Change(KIND, name, value, null)));
        synchronized (this) {
            disconnect(connections.remove(name));
        }
    }

    /**
     * Keeps the remote from being removed. Doing so again changes nothing.
     *
     * @param user words, such as "the cold tier"
     * @param also made in the same step
     */
    public void retain(String name, String user, Documents.Change... also) {
        update(name, stored -> without(user, stored).addUsers(user), also);
    }

    /** Undoes {@link #retain}. */
    public void release(String name, String user, Documents.Change... also) {
        update(name, stored -> without(user, stored), also);
    }

    /** A shared client, which sends no checksum of its own. Don't close it or keep it: its keys may be replaced. */
    public S3Client client(String name) {
        StoredRemote stored = parse(name, read(name));
        synchronized (this) {
            Connection connection = connections.get(name);
            // Each sealing has a salt of its own, so this also tells a remote from an earlier one of its name.
            if (connection == null || !connection.sealedSecretKey().equals(stored.getSealedSecretKey())) {
                Keys keys = new Keys(
                        unseal(name, stored, stored.getSealedAccessKey()),
                        unseal(name, stored, stored.getSealedSecretKey()));
                connection = new Connection(stored.getSealedSecretKey(), Clients.open(describe(name, stored), keys));
                disconnect(connections.put(name, connection));
            }
            return connection.client();
        }
    }

    /** Refuses, with the reason, a place that takes no uploads or is in this very store. It leaves no object there. */
    public void requireWritable(String name, String bucket, String prefix) {
        Probes.requireWritable(name, client(name), bucket, prefix, managers.namespace());
    }

    /** Refuses, with the reason, a place that cannot be listed, or whose tags cannot be read. */
    public void requireReadable(String name, String bucket, String prefix) {
        Probes.requireReadable(name, client(name), bucket, prefix);
    }

    /** A few words on why a request failed, with no key in them. */
    public static String reason(RuntimeException failure) {
        return Probes.reason(failure);
    }

    private void update(String name, UnaryOperator<StoredRemote.Builder> change, Documents.Change... also) {
        ByteString before = read(name);
        ByteString after = change.apply(parse(name, before).toBuilder()).build().toByteString();
        List<Documents.Change> changes = new ArrayList<>(List.of(also));
        changes.add(new Documents.Change(KIND, name, before, after));
        documents.change(changes);
    }

    private static StoredRemote.Builder without(String user, StoredRemote.Builder stored) {
        List<String> others = stored.getUsersList().stream()
                .filter(each -> !each.equals(user))
                .toList();
        return stored.clearUsers().addAllUsers(others);
    }

    private StoredRemote.Builder seal(String name, Keys keys, StoredRemote.Builder stored) {
        String purpose = purpose(name, stored.getUrl());
        return stored.setSealedAccessKey(managers.keyring().wrap(purpose, ByteString.copyFromUtf8(keys.accessKey())))
                .setSealedSecretKey(managers.keyring().wrap(purpose, ByteString.copyFromUtf8(keys.secretKey())));
    }

    private String unseal(String name, StoredRemote stored, ByteString sealed) {
        return managers.keyring().unwrap(purpose(name, stored.getUrl()), sealed).toStringUtf8();
    }

    /** With the URL, so that an altered record cannot send data elsewhere. */
    private static String purpose(String name, String url) {
        return "remote " + name + " " + url;
    }

    private ByteString read(String name) {
        ByteString value = documents.get(KIND, name);
        if (value == null) {
            throw invalid("There is no remote named " + name + ". See: tarn remote list");
        }
        return value;
    }

    private static StoredRemote parse(String name, ByteString value) {
        return Formats.parse(StoredRemote.parser(), value, StoredRemote::getVersion, "The remote " + name);
    }

    private static Remote describe(String name, StoredRemote stored) {
        return new Remote(name, URI.create(stored.getUrl()), stored.getRegion(), stored.getCa());
    }

    private static void disconnect(@Nullable Connection connection) {
        if (connection != null) {
            connection.client().close();
        }
    }

    /** Fails the requests under way. Later ones connect again. */
    public synchronized void hangUp() {
        connections.values().forEach(Remotes::disconnect);
        connections.clear();
    }

    @Override
    public void close() {
        hangUp();
    }
}
