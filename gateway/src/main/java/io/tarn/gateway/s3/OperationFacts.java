package io.tarn.gateway.s3;

import io.tarn.gateway.policy.ConditionKey;
import io.tarn.gateway.policy.Facts;
import io.tarn.metadata.proto.Tag;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The condition keys of an S3 operation. Each comes from the very place where the operation's handler takes it, so that
 * a header that the handler ignores cannot satisfy a condition.
 */
record OperationFacts(Call call) implements Facts {
    static boolean copiesTags(Call call) {
        return call.operation() == Operation.CopyObject
                && !"REPLACE".equals(call.request().amz("x-amz-tagging-directive"));
    }

    @Override
    public List<String> valuesOf(ConditionKey key) {
        String name = key.detail();
        return switch (key.fact()) {
            case LIST_PARAMETER -> Facts.of(call.request().query(name));
            case AMZ_HEADER -> Facts.of(call.request().amz(name));
            case WRITE_CONDITION -> Facts.of(call.request().header(name));
            case COPY_SOURCE -> Facts.of(copySource());
            case OBJECT_CREATION -> Facts.of(createsObject());
            case LOCATION ->
                Facts.of(
                        call.operation() == Operation.CreateBucket
                                ? NewBucket.of(call).location()
                                : null);
            case REQUEST_TAG ->
                tags().stream()
                        .filter(tag -> tag.getKey().equalsIgnoreCase(name))
                        .map(Tag::getValue)
                        .toList();
            case REQUEST_TAG_KEYS -> tags().stream().map(Tag::getKey).toList();
            case LOCK_MODE -> Facts.of(lock(Operation.PutObjectRetention, "Retention", "Mode", name));
            case LOCK_UNTIL -> Facts.of(lockedUntil());
            case LOCK_DAYS -> Facts.of(daysUntil(lockedUntil()));
            case LEGAL_HOLD -> Facts.of(lock(Operation.PutObjectLegalHold, "LegalHold", "Status", name));
            default -> List.of();
        };
    }

    /** What an upload will be was checked when it began. Its parts and its completion do not repeat those headers. */
    @Override
    public boolean isSettled(ConditionKey key) {
        return switch (call.operation()) {
            case UploadPart, UploadPartCopy, CompleteMultipartUpload ->
                switch (key.fact()) {
                    case AMZ_HEADER -> !key.detail().equals("x-amz-content-sha256");
                    case REQUEST_TAG, REQUEST_TAG_KEYS, LOCK_MODE, LOCK_UNTIL, LOCK_DAYS, LEGAL_HOLD -> true;
                    default -> false;
                };
            default -> false;
        };
    }

    /** Decoded, so that no other spelling slips past a condition. */
    private @Nullable String copySource() {
        if (call.operation() != Operation.CopyObject && call.operation() != Operation.UploadPartCopy) {
            return null;
        }
        CopySource source = CopySource.of(call.request());
        return source.bucket() + "/" + source.key();
    }

    private @Nullable Boolean createsObject() {
        return switch (call.operation()) {
            case PutObject, CopyObject, CompleteMultipartUpload -> true;
            case CreateMultipartUpload, UploadPart, UploadPartCopy -> false;
            default -> null;
        };
    }

    private List<Tag> tags() {
        if (call.operation() == Operation.PutObjectTagging) {
            return Tagging.ofElements(TagOperations.tagElements(call), Tagging.MOST_ON_OBJECT);
        }
        return call.operation().describesNewObject() && !copiesTags(call)
                ? Tagging.ofHeader(call.request())
                : List.of();
    }

    private @Nullable Instant lockedUntil() {
        String text =
                lock(Operation.PutObjectRetention, "Retention", "RetainUntilDate", "object-lock-retain-until-date");
        return text == null ? null : Fields.time(text);
    }

    private static @Nullable Long daysUntil(@Nullable Instant until) {
        if (until == null) {
            return null;
        }
        return Math.ceilDiv(
                Duration.between(Instant.now(), until).toSeconds(),
                Duration.ofDays(1).toSeconds());
    }

    private @Nullable String lock(Operation inBody, String root, String element, String header) {
        if (call.operation() != inBody) {
            return call.operation().describesNewObject() ? call.request().amz("x-amz-" + header) : null;
        }
        return Fields.text(call.document(root), element);
    }
}
