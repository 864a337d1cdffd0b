package io.tarn.cli.client;

/**
 * {@code BUCKET/KEY}, with or without {@code s3://} in front.
 *
 * @param key empty if there is none
 */
public record S3Path(String bucket, String key) {
    public static S3Path parse(String text) {
        String[] parts = text.replaceFirst("^[sS]3://", "").split("/", 2);
        if (parts[0].isEmpty()) {
            throw new IllegalArgumentException("'" + text + "' names no bucket: write BUCKET or s3://BUCKET");
        }
        return new S3Path(parts[0], parts.length == 1 ? "" : parts[1]);
    }

    /** The name of a whole bucket or snapshot. */
    public static String bucket(String text) {
        S3Path path = parse(text);
        if (!path.key.isEmpty()) {
            throw new IllegalArgumentException("'" + text + "' has a key after the name: write only " + path.bucket);
        }
        return path.bucket;
    }

    @Override
    public String toString() {
        return "s3://" + bucket + "/" + key;
    }
}
