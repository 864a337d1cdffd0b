package io.tarn.objects.remote;

import static io.tarn.objects.Refusals.invalid;

import io.tarn.cluster.StoreException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.regex.Pattern;

/**
 * Where an external S3 service is. None of this is secret.
 *
 * @param ca the certificates to trust, as PEM; empty for the system's
 */
public record Remote(String name, URI url, String region, String ca) {
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9_.-]{0,62}");
    private static final Pattern URL = Pattern.compile("https?://[^/@?#]{1,260}/?");
    private static final int MOST_CA_CHARACTERS = 64 << 10;

    public Remote {
        checkName("A remote's name", name);
        checkName("A region", region);
        if (!URL.matcher(url.toString()).matches() || url.getHost() == null || url.getPort() > 65_535) {
            throw badUrl();
        }
        if (ca.length() > MOST_CA_CHARACTERS || ca.contains("PRIVATE KEY")) {
            throw invalid("The CA must hold only certificates, at most 64 KiB.");
        }
        if (!ca.isEmpty() && !url.getScheme().equals("https")) {
            throw invalid("A CA needs a URL that starts with https://.");
        }
    }

    public static URI parseUrl(String text) {
        try {
            return new URI(text);
        } catch (URISyntaxException _) {
            throw badUrl();
        }
    }

    /** Refuses, in a sentence that starts with {@code what}, any name that would need quoting. */
    public static void checkName(String what, String name) {
        if (!NAME.matcher(name).matches()) {
            throw invalid(what + " has 1 to 63 letters, digits, '.', '_' and '-', and starts with a letter or digit.");
        }
    }

    /** Does not repeat the URL, which may have a password in it. */
    private static StoreException badUrl() {
        return invalid("A remote's URL is https://HOST or http://HOST, perhaps with a port, and with no keys or path.");
    }
}
