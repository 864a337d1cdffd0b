package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.LegalHold;
import io.tarn.metadata.proto.LockDefaults;
import io.tarn.metadata.proto.Retention;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.ObjectStore;

/** Object Lock: a bucket's defaults, and a version's retention and legal hold. */
record LockOperations(ObjectStore store) {
    void getObjectLockConfiguration(Call call) {
        Bucket bucket = store.namespace().buckets().get(call.bucket());
        if (!bucket.hasObjectLock()) {
            throw S3Error.ObjectLockConfigurationNotFoundError.because("The bucket has no Object Lock configuration.");
        }
        XmlWriter xml = new XmlWriter("ObjectLockConfiguration").add("ObjectLockEnabled", "Enabled");
        LockDefaults defaults = bucket.getObjectLock();
        if (defaults.getMode() != Retention.Mode.NONE) {
            xml.start("Rule")
                    .start("DefaultRetention")
                    .add("Mode", defaults.getMode().name())
                    .add(defaults.getDays() > 0 ? "Days" : "Years", Math.max(defaults.getDays(), defaults.getYears()));
        }
        call.reply(xml);
    }

    void putObjectLockConfiguration(Call call) {
        XmlElement document = Fields.only(call.document("ObjectLockConfiguration"), "ObjectLockEnabled", "Rule");
        Fields.word(document, "ObjectLockEnabled", "Enabled");
        XmlElement rule = Fields.child(document, "Rule", "DefaultRetention");
        LockDefaults defaults = rule == null ? LockDefaults.getDefaultInstance() : defaults(rule);
        VersioningOperations.changeState(
                call, () -> store.namespace().buckets().setObjectLock(call.bucket(), defaults));
    }

    private static LockDefaults defaults(XmlElement rule) {
        XmlElement retention = Fields.child(rule, "DefaultRetention", "Mode", "Days", "Years");
        if (retention == null) {
            throw XmlElement.malformed("Rule has no DefaultRetention");
        }
        LockDefaults.Builder defaults = LockDefaults.newBuilder().setMode(mode(retention));
        Long days = Fields.number(retention, "Days");
        Long years = Fields.number(retention, "Years");
        if (days != null && years == null) {
            return defaults.setDays(period(days, LockFields.MOST_YEARS * 365)).build();
        }
        if (years != null && days == null) {
            return defaults.setYears(period(years, LockFields.MOST_YEARS)).build();
        }
        throw XmlElement.malformed("DefaultRetention must have either Days or Years");
    }

    private static int period(long count, int most) {
        if (count < 1 || count > most) {
            throw S3Error.InvalidRetentionPeriod.because("The default retention must be from one day to 100 years.");
        }
        return (int) count;
    }

    void getObjectRetention(Call call) {
        StoredObject object = target(call).describe();
        if (!object.hasRetention()) {
            throw S3Error.NoSuchObjectLockConfiguration.because("The version has no retention.");
        }
        call.reply(new XmlWriter("Retention")
                .add("Mode", object.getRetention().getMode().name())
                .add("RetainUntilDate", LockFields.until(object.getRetention())));
    }

    void putObjectRetention(Call call) {
        XmlElement document = Fields.only(call.document("Retention"), "Mode", "RetainUntilDate");
        Target target = target(call);
        Retention retention = document.children().isEmpty()
                ? Retention.getDefaultInstance()
                : LockFields.retention(mode(document), document.required("RetainUntilDate"));
        boolean bypass = LockFields.bypassesGovernance(call, call.key());
        target.amend(seen -> store.namespace().keys().setRetention(call.bucket(), call.key(), seen, retention, bypass));
        call.exchange().reply(200);
    }

    void getObjectLegalHold(Call call) {
        LegalHold hold = target(call).describe().getLegalHold();
        if (hold == LegalHold.NEVER_SET) {
            throw S3Error.NoSuchObjectLockConfiguration.because("The version has never had a legal hold.");
        }
        call.reply(new XmlWriter("LegalHold").add("Status", hold.name()));
    }

    void putObjectLegalHold(Call call) {
        boolean on =
                Fields.word(call.document("LegalHold"), "Status", "ON", "OFF").equals("ON");
        target(call).amend(seen -> store.namespace().keys().setLegalHold(call.bucket(), call.key(), seen, on));
        call.exchange().reply(200);
    }

    private Target target(Call call) {
        requireEnabled(store, call);
        return Target.of(store, call);
    }

    static void requireEnabled(ObjectStore store, Call call) {
        if (!store.namespace().buckets().get(call.bucket()).hasObjectLock()) {
            throw S3Error.InvalidRequest.because("The bucket has no Object Lock configuration.");
        }
    }

    private static Retention.Mode mode(XmlElement parent) {
        return Retention.Mode.valueOf(Fields.word(parent, "Mode", "GOVERNANCE", "COMPLIANCE"));
    }
}
