package io.tarn.objects.qos;

/** What a policy is on: a bucket by its name, or an identity by its id. */
record Subject(boolean isBucket, String name) {}
