package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.proto.Lifecycle;
import io.tarn.metadata.proto.Lifecycle.Filter;
import io.tarn.metadata.proto.Lifecycle.Rule;
import io.tarn.metadata.proto.Lifecycle.Transition;
import org.jspecify.annotations.Nullable;

/** Writes a lifecycle configuration in the form in which it was put. */
final class LifecycleWriter {
    private LifecycleWriter() {}

    static XmlWriter write(Lifecycle lifecycle) {
        XmlWriter xml = new XmlWriter("LifecycleConfiguration");
        for (Rule rule : lifecycle.getRulesList()) {
            xml.start("Rule").add("ID", rule.getId());
            switch (rule.getFilter().getForm()) {
                case BARE_PREFIX -> conditions(rule.getFilter(), xml);
                case AND ->
                    conditions(rule.getFilter(), xml.start("Filter").start("And"))
                            .end()
                            .end();
                case SINGLE, UNRECOGNIZED ->
                    conditions(rule.getFilter(), xml.start("Filter")).end();
            }
            actions(rule, xml.add("Status", rule.getEnabled() ? "Enabled" : "Disabled"))
                    .end();
        }
        return xml;
    }

    private static XmlWriter conditions(Filter filter, XmlWriter xml) {
        return Tagging.write(filter.getTagsList(), xml.add("Prefix", filter.hasPrefix() ? filter.getPrefix() : null))
                .add(LifecycleParser.LARGER, textIf(filter.hasLargerThan(), filter.getLargerThan()))
                .add(LifecycleParser.SMALLER, textIf(filter.hasSmallerThan(), filter.getSmallerThan()));
    }

    private static XmlWriter actions(Rule rule, XmlWriter xml) {
        if (rule.getDays() > 0 || rule.hasDateSeconds() || rule.hasExpiredMarkers()) {
            xml.start("Expiration").add("Days", textIf(rule.getDays() > 0, rule.getDays()));
            if (rule.hasDateSeconds()) {
                xml.addTime("Date", rule.getDateSeconds());
            }
            xml.add("ExpiredObjectDeleteMarker", textIf(rule.hasExpiredMarkers(), rule.getExpiredMarkers()))
                    .end();
        }
        if (rule.getNoncurrentDays() > 0) {
            int kept = rule.getNewerNoncurrentVersions();
            xml.start("NoncurrentVersionExpiration")
                    .add("NoncurrentDays", rule.getNoncurrentDays())
                    .add("NewerNoncurrentVersions", textIf(kept > 0, kept))
                    .end();
        }
        rule.getTransitionsList().forEach(step -> transition(step, "Days", xml.start("Transition")));
        rule.getNoncurrentTransitionsList()
                .forEach(step -> transition(step, "NoncurrentDays", xml.start("NoncurrentVersionTransition")));
        if (rule.getUploadDays() > 0) {
            xml.start("AbortIncompleteMultipartUpload")
                    .add("DaysAfterInitiation", rule.getUploadDays())
                    .end();
        }
        return xml;
    }

    private static void transition(Transition step, String days, XmlWriter xml) {
        int kept = step.getNewerNoncurrentVersions();
        (step.hasDateSeconds() ? xml.addTime("Date", step.getDateSeconds()) : xml.add(days, step.getDays()))
                .add("NewerNoncurrentVersions", textIf(kept > 0, kept))
                .add("StorageClass", step.getTo().name())
                .end();
    }

    private static @Nullable String textIf(boolean present, Object value) {
        return present ? value.toString() : null;
    }
}
