package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.metadata.proto.LegalHold;
import io.tarn.metadata.proto.Retention;
import io.tarn.metadata.proto.StoredObject;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** A version's retention and legal hold, as requests and replies carry them. */
final class LockFields {
    /** A slip of the keyboard could never be undone. */
    static final int MOST_YEARS = 100;

    private static final String MODE = "x-amz-object-lock-mode";
    private static final String UNTIL = "x-amz-object-lock-retain-until-date";
    private static final String HOLD = "x-amz-object-lock-legal-hold";
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern(
                    "uuuu-MM-dd'T'HH:mm:ss.SSS'Z'", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    private LockFields() {}

    /** Returns whether the request asks for any lock. */
    static boolean readHeaders(S3Request request, StoredObject.Builder draft) {
        String mode = request.amz(MODE);
        String until = request.amz(UNTIL);
        String hold = request.amz(HOLD);
        if (mode != null && until != null) {
            if (!mode.equals("GOVERNANCE") && !mode.equals("COMPLIANCE")) {
                throw S3Error.InvalidArgument.because(MODE + " must be GOVERNANCE or COMPLIANCE.");
            }
            draft.setRetention(retention(Retention.Mode.valueOf(mode), until));
        } else if (mode != null || until != null) {
            throw S3Error.InvalidArgument.because(MODE + " and " + UNTIL + " must both be given.");
        }
        if (hold != null) {
            if (!hold.equals("ON") && !hold.equals("OFF")) {
                throw S3Error.InvalidArgument.because(HOLD + " must be ON or OFF.");
            }
            draft.setLegalHold(LegalHold.valueOf(hold));
        }
        return mode != null || hold != null;
    }

    static Retention retention(Retention.Mode mode, String untilText) {
        Instant until = Fields.time(untilText);
        OffsetDateTime now = OffsetDateTime.now(ZoneOffset.UTC);
        if (until == null
                || !until.isAfter(now.toInstant())
                || until.isAfter(now.plusYears(MOST_YEARS).toInstant())) {
            throw S3Error.InvalidArgument.because(
                    "The retain until date must be an ISO 8601 time in the future, at most 100 years ahead.");
        }
        return Retention.newBuilder()
                .setMode(mode)
                .setUntilMillis(until.toEpochMilli())
                .build();
    }

    static String until(Retention retention) {
        return TIME.format(Instant.ofEpochMilli(retention.getUntilMillis()));
    }

    /** Each goes only to a caller who could ask for it directly. */
    static void send(Call call, StoredObject object) {
        String version = call.request().query("versionId");
        if (object.hasRetention() && call.may("s3:GetObjectRetention", call.bucket(), call.key(), version)) {
            call.exchange().header(MODE, object.getRetention().getMode().name());
            call.exchange().header(UNTIL, until(object.getRetention()));
        }
        if (object.getLegalHold() != LegalHold.NEVER_SET
                && call.may("s3:GetObjectLegalHold", call.bucket(), call.key(), version)) {
            call.exchange().header(HOLD, object.getLegalHold().name());
        }
    }

    /** It takes both the header and the permission. */
    static boolean bypassesGovernance(Call call, String key) {
        return "true".equalsIgnoreCase(call.request().amz("x-amz-bypass-governance-retention"))
                && call.may("s3:BypassGovernanceRetention", call.bucket(), key, null);
    }
}
