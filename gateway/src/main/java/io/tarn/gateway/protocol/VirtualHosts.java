package io.tarn.gateway.protocol;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the bucket in a host name of the form {@code BUCKET.DOMAIN}. */
public final class VirtualHosts {
    /** Longest first, so that with both {@code s3.example.org} and {@code example.org}, "s3" is not a bucket. */
    private final List<String> domains;

    public VirtualHosts(List<String> domains) {
        this.domains = Stream.concat(domains.stream(), Stream.of("localhost"))
                .map(domain -> domain.toLowerCase(Locale.ROOT))
                .sorted(Comparator.comparingInt(String::length).reversed())
                .toList();
    }

    /** The bucket that a {@code Host} header names, or null if the request is path-style. */
    public @Nullable String bucket(@Nullable String host) {
        if (host == null) {
            return null;
        }
        int colon = host.lastIndexOf(':');
        int end = colon < 0 ? host.length() : colon;
        for (String domain : domains) {
            int start = end - domain.length();
            if (host.regionMatches(true, start, domain, 0, domain.length())) {
                if (start == 0) {
                    return null;
                }
                if (start > 1 && host.charAt(start - 1) == '.') {
                    return host.substring(0, start - 1).toLowerCase(Locale.ROOT);
                }
            }
        }
        return null;
    }
}
