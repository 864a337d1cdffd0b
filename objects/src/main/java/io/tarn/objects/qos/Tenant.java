package io.tarn.objects.qos;

/** The unit of fair sharing: one identity's requests to one bucket and its snapshots. */
record Tenant(String bucket, String identity) {
    Subject asBucket() {
        return new Subject(true, bucket);
    }

    Subject asIdentity() {
        return new Subject(false, identity);
    }
}
