package io.tarn.objects.mirror;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.protobuf.ByteString;
import io.tarn.metadata.Keys;
import io.tarn.metadata.Listing;
import io.tarn.metadata.Uploads;
import io.tarn.metadata.proto.Header;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Tag;
import io.tarn.metadata.proto.UploadName;
import io.tarn.objects.ObjectText;
import io.tarn.objects.OwnWrites;
import io.tarn.objects.proto.Mirror;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Request;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Object;

/** Copies a remote's objects into a bucket. One that was uploaded in parts keeps them, and so its ETag. */
record Import(Workplace at, Mirror mirror, Brake brake) implements Transfer {
    /** It names another store's snapshots, and here would cite, and so hold, any that have those names. */
    private static final String INPUTS = ObjectText.USER_PREFIX + "tarn-inputs";

    private static final String IMPORTED_INPUTS = ObjectText.USER_PREFIX + "tarn-imported-inputs";
    private static final int MOST_PARTS = 10_000;

    @Override
    public Stream<Task> tasks(String afterKey) {
        ListObjectsV2Request.Builder list = listing();
        if (!afterKey.isEmpty()) {
            list.startAfter(mirror.getPrefix() + afterKey);
        }
        return s3().listObjectsV2Paginator(list.build()).contents().stream()
                // The folder's own marker would have no name here.
                .filter(listed -> !listed.key().equals(mirror.getPrefix()))
                .map(listed -> new Task(here(listed), () -> copy(listed)));
    }

    /** The listing that follows meets the key again, if it is still there. */
    @Override
    public Outcome retry(String key) {
        return Outcome.NOTHING;
    }

    @Override
    public void requireWorking() {
        s3().listObjectsV2(listing().maxKeys(1).build());
        var _ = new OwnWrites(at.store()).newKey(mirror.getBucket());
    }

    private ListObjectsV2Request.Builder listing() {
        return ListObjectsV2Request.builder()
                .bucket(mirror.getRemoteBucket())
                .prefix(mirror.getPrefix())
                .encodingType("url");
    }

    private Outcome copy(S3Object listed) {
        String key = here(listed);
        if (ObjectText.climbsOut(key)) {
            return Outcome.ofFailure("its key climbs above the bucket with '..'");
        }
        at.local().require(mirror);
        boolean inParts = Objects.toString(listed.eTag(), "").contains("-");
        return brake.paced(() -> {
            if (isHere(key, listed)) {
                return Outcome.NOTHING;
            }
            try (Download download = new Download(s3(), mirror.getRemoteBucket(), listed.key(), inParts, brake)) {
                return store(key, download);
            } catch (NoSuchKeyException _) {
                // It was deleted after it was listed.
                return Outcome.NOTHING;
            }
        });
    }

    /** New metadata leaves an object's ETag as it was, but not its time. New tags leave both. */
    private boolean isHere(String key, S3Object listed) {
        StoredObject present = at.namespace().keys().find(mirror.getBucket(), key, null);
        return present != null
                && !present.getDeleteMarker()
                && ('"' + Keys.etag(present) + '"').equals(listed.eTag())
                && present.getModifiedSeconds() > listed.lastModified().getEpochSecond()
                && present.getTagsList().equals(tagsOf(listed.key()));
    }

    private Outcome store(String key, Download download) {
        OwnWrites writes = new OwnWrites(at.store());
        StoredObject draft = draft(mirror.getPrefix() + key, download.first());
        int parts = download.partCount();
        if (parts > MOST_PARTS) {
            return Outcome.ofFailure("it has more than 10,000 parts");
        }
        if (parts <= 0) {
            writes.put(mirror.getBucket(), key, draft, download.part(1), download::verify);
        } else {
            abortEarlierUploads(key, draft);
            writes.putParts(mirror.getBucket(), key, draft, parts, download::part, download::verify);
        }
        return Outcome.ofCopy(download.bytes());
    }

    private StoredObject draft(String remoteKey, GetObjectResponse response) {
        StoredObject.Builder draft = StoredObject.newBuilder();
        response.sdkHttpResponse().forEachHeader((anyCase, values) -> {
            String name = anyCase.toLowerCase(Locale.ROOT);
            if (name.startsWith(ObjectText.USER_PREFIX) || ObjectText.CONTENT_HEADERS.contains(name)) {
                String value = String.join(",", values);
                draft.addHeaders(Header.newBuilder()
                        .setName(name.equals(INPUTS) ? IMPORTED_INPUTS : name)
                        .setValue(name.startsWith(ObjectText.USER_PREFIX) ? asText(value) : value));
            }
        });
        if (Objects.requireNonNullElse(response.tagCount(), 0) > 0) {
            draft.addAllTags(tagsOf(remoteKey));
        }
        return draft.build();
    }

    /** MinIO sends metadata as bare UTF-8, which arrives as one character for each byte. */
    private static String asText(String value) {
        ByteString bytes = ByteString.copyFrom(value, ISO_8859_1);
        return bytes.isValidUtf8() ? bytes.toStringUtf8() : value;
    }

    private List<Tag> tagsOf(String remoteKey) {
        try {
            return s3()
                    .getObjectTagging(
                            get -> get.bucket(mirror.getRemoteBucket()).key(remoteKey))
                    .tagSet()
                    .stream()
                    .map(tag -> Tag.newBuilder()
                            .setKey(tag.key())
                            .setValue(tag.value())
                            .build())
                    .sorted(Comparator.comparing(Tag::getKey))
                    .toList();
        } catch (S3Exception e) {
            // Some services have no tags.
            if (e.statusCode() == 501) {
                return List.of();
            }
            throw e;
        }
    }

    /** What an attempt at this same object left when its process died. */
    private void abortEarlierUploads(String key, StoredObject draft) {
        Uploads uploads = at.namespace().uploads();
        uploads.list(mirror.getBucket(), new Listing.Query(key, "", "", 100), "").entries().stream()
                .map(Listing.Entry::value)
                .filter(upload -> upload.getKey().equals(key)
                        && upload.getStartedMillis() >= mirror.getPass().getStartedMillis()
                        && upload.getHeadersList().equals(draft.getHeadersList()))
                .forEach(upload -> uploads.abort(UploadName.newBuilder()
                        .setBucket(mirror.getBucket())
                        .setKey(key)
                        .setId(upload.getId())
                        .build()));
    }

    private String here(S3Object listed) {
        return listed.key().substring(mirror.getPrefix().length());
    }

    private S3Client s3() {
        return at.remotes().client(mirror.getRemote());
    }
}
