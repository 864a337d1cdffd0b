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
 *
 * @param copiedTags those that a copy takes from its source, once that is found
 */
record OperationFacts(Call call, List<Tag> copiedTags) implements Facts {
    static boolean copiesTags(Call call) {
        return call.operation() == Operation.CopyObject
                && !"REPLACE".equals(call.request().amz("x-amz-tagging-directive"));
    }

    @Override
    public List<String> valuesOf(ConditionKey key) {
        String name = key.detail();
        return switch (key.fact()) {
            case LIST_PARAMETER -> Facts.of(lists() ? call.request().query(name) : null);
            case AMZ_HEADER -> takesHeader(name) ? amzHeader(name) : List.of();
            case WRITE_CONDITION ->
                Facts.of(takesCondition(name) ? call.request().header(name) : null);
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

    private boolean lists() {
        return switch (call.operation()) {
            case ListObjects, ListObjectsV2, ListObjectVersions, ListMultipartUploads -> true;
            default -> false;
        };
    }

    private boolean takesHeader(String name) {
        Operation operation = call.operation();
        boolean isAcl = name.equals("x-amz-acl") || name.startsWith("x-amz-grant-");
        return switch (name) {
            case "x-amz-content-sha256" -> true;
            case "x-amz-metadata-directive" -> operation == Operation.CopyObject;
            case NewBucket.OWNERSHIP_HEADER -> operation == Operation.CreateBucket;
            default ->
                switch (operation) {
                    case CreateBucket, PutBucketAcl, PutObjectAcl -> isAcl;
                    default -> operation.describesNewObject();
                };
        };
    }

    private boolean takesCondition(String name) {
        return switch (call.operation()) {
            case PutObject, CopyObject, CompleteMultipartUpload -> true;
            case DeleteObject -> name.equals("if-match");
            default -> false;
        };
    }

    /** A named key has many spellings. Its bare name is always among the values, so that none slips past a Deny. */
    private List<String> amzHeader(String name) {
        String value = call.request().amz(name);
        return value != null && name.equals(Sse.KEY_ID) && !value.equals(Sse.keyName(value))
                ? List.of(value, Sse.keyName(value))
                : Facts.of(value);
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
                : copiedTags;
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
