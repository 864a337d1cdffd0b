package io.tarn.gateway.iam;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import com.nimbusds.jose.jwk.JWKSet;
import io.tarn.gateway.proto.Entity;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The signing keys of registered issuers.
 *
 * <p>Anyone can present a token, so a token cannot make Tarn ask an issuer more often than {@link #PAUSE} allows.
 * Keys are fetched again when they are some minutes old, which drops withdrawn ones, and when none fits a token, which
 * finds new ones. While an issuer is down, its last keys serve for a while.
 */
final class IssuerKeys {
    private static final Logger LOG = LoggerFactory.getLogger(IssuerKeys.class);

    static final Duration PAUSE = Duration.ofSeconds(10);
    static final Duration FRESH = Duration.ofMinutes(5);
    static final Duration USABLE = Duration.ofHours(1);

    private static final int MAX_ISSUERS = 1000;

    /** A change to a provider's thumbprints starts afresh. */
    private record Source(String id, String url, List<String> thumbprints) {}

    private record Fetched(JWKSet keys, Instant time) {}

    private final InstantSource clock;
    private final LoadingCache<Source, Issuer> issuers =
            Caffeine.newBuilder().maximumSize(MAX_ISSUERS).build(Issuer::new);

    IssuerKeys(InstantSource clock) {
        this.clock = clock;
    }

    boolean anyPasses(Entity provider, Predicate<JWKSet> test) {
        Issuer issuer = issuers.get(new Source(provider.getId(), provider.getUrl(), provider.getThumbprintsList()));
        Fetched known = issuer.fetched;
        return (isYounger(known.time(), FRESH) && test.test(known.keys())) || test.test(issuer.refreshed());
    }

    private boolean isYounger(Instant time, Duration age) {
        return Duration.between(time, clock.instant()).abs().compareTo(age) < 0;
    }

    private final class Issuer {
        private final Source source;
        private volatile Fetched fetched = new Fetched(new JWKSet(), Instant.EPOCH);
        private Instant lastAttempt = Instant.EPOCH;

        Issuer(Source source) {
            this.source = source;
        }

        synchronized JWKSet refreshed() {
            if (!isYounger(lastAttempt, PAUSE)) {
                try {
                    fetched = new Fetched(Discovery.fetchKeys(source.url(), source.thumbprints()), clock.instant());
                } catch (IOException e) {
                    LOG.warn("Cannot fetch the keys of the OIDC issuer {}: {}", source.url(), e.getMessage());
                }
                lastAttempt = clock.instant();
            }
            if (!isYounger(fetched.time(), USABLE)) {
                throw IamError.IDPCommunicationError.because(
                        "The keys of the token's issuer could not be fetched. The server's log says why.");
            }
            return fetched.keys();
        }
    }
}
