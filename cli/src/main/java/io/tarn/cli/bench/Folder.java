package io.tarn.cli.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cli.bench.Connection.Request;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The place of one run's data. Only a folder found empty is written or cleaned, and only the keys that the run made are
 * deleted. Kept data has a description beside it, without which it is not reused.
 */
final class Folder {
    /** An epoch's order takes four bytes of heap an object. */
    static final int MAX_OBJECTS = 30_000_000;

    private static final String DESCRIPTION = "dataset.json";
    private static final int FORMAT_VERSION = 1;
    private static final int DELETING_CONNECTIONS = 4;

    private final Endpoint endpoint;
    private final Dataset dataset;
    private final AtomicInteger objects;

    private Folder(Endpoint endpoint, Dataset dataset, int objects) {
        this.endpoint = endpoint;
        this.dataset = dataset;
        this.objects = new AtomicInteger(objects);
    }

    static Folder claim(Endpoint endpoint, Dataset dataset) throws IOException {
        Request list = Request.get("", Map.of("list-type", "2", "prefix", dataset.folder(), "max-keys", "1"));
        String page = Crew.once(endpoint, connection -> connection.call(list, Reply::text));
        if (!page.contains("<ListBucketResult")) {
            throw new IOException(endpoint.url() + " does not answer as an S3 server");
        }
        if (page.contains("<Key>")) {
            throw new IllegalArgumentException(dataset.folder() + " is not empty: add --reuse, or give another --name");
        }
        return new Folder(endpoint, dataset, 0);
    }

    static Folder reuse(Endpoint endpoint, String folder) throws IOException {
        Request get = Request.get(folder + DESCRIPTION, Map.of());
        Json kept = Json.parse(Crew.once(endpoint, connection -> connection.call(get, Reply::text)));
        if (kept.number("version") != FORMAT_VERSION) {
            throw new IOException(get.key() + " has the unknown version " + kept.number("version"));
        }
        long objects = kept.number("objects");
        if (objects < 1 || objects > MAX_OBJECTS) {
            throw new IOException(get.key() + " describes " + objects + " objects");
        }
        return new Folder(endpoint, new Dataset(folder, kept.number("objectBytes")), (int) objects);
    }

    Endpoint endpoint() {
        return endpoint;
    }

    Dataset dataset() {
        return dataset;
    }

    int objects() {
        return objects.get();
    }

    /** Writes one more object, unless there are already so many. */
    boolean add(Connection connection, int most) throws IOException {
        int number = objects.getAndUpdate(count -> Math.min(count + 1, most));
        if (number < most) {
            dataset.put(connection, number);
        }
        return number < most;
    }

    void keep() throws IOException {
        Json description = new Json()
                .put("version", FORMAT_VERSION)
                .put("objects", objects())
                .put("objectBytes", dataset.objectBytes());
        byte[] body = description.toString().getBytes(UTF_8);
        Request put = Request.of("PUT", dataset.folder() + DESCRIPTION, Map.of(), "", body);
        Crew.once(endpoint, connection -> connection.call(put, Reply::text));
    }

    void clean() throws IOException {
        AtomicInteger next = new AtomicInteger();
        Crew.Task task = connection -> {
            int first = next.getAndAdd(Dataset.KEYS_PER_DELETE);
            int count = Math.min(Dataset.KEYS_PER_DELETE, objects() - first);
            if (count > 0) {
                dataset.delete(connection, first, count);
            }
            return count > 0;
        };
        Crew.run(endpoint, Collections.nCopies(DELETING_CONNECTIONS, task), Crew.UNTIL_DONE);
    }
}
