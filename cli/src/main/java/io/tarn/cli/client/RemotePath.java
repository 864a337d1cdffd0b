package io.tarn.cli.client;

/**
 * A place in a remote's bucket.
 *
 * @param folder empty if there is none
 */
public record RemotePath(String remote, String bucket, String folder) {
    public static final String FORM = "REMOTE/BUCKET[/FOLDER]";

    /** Repeats nothing of a bad one, which may be a URL with a password. */
    public static RemotePath parse(String text) {
        String[] parts = text.split("/", 3);
        if (parts.length < 2 || parts[0].isEmpty() || parts[1].isEmpty()) {
            throw new IllegalArgumentException("write the place as " + FORM + ": see 'tarn remote list'");
        }
        return new RemotePath(parts[0], parts[1], parts.length == 3 ? parts[2] : "");
    }
}
