package io.tarn.gateway.iam;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.crypto.ECDSAVerifier;
import com.nimbusds.jose.crypto.RSASSAVerifier;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKMatcher;
import com.nimbusds.jose.jwk.JWKSelector;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.auth.Identity;
import io.tarn.gateway.proto.Entity;
import java.text.ParseException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Verifies OIDC tokens, such as a Kubernetes service account's. No message repeats any part of one. */
final class WebTokens {
    /** Public-key algorithms alone, so that a published key can never be taken for a shared secret. */
    private static final Set<JWSAlgorithm> ALGORITHMS = Set.of(
            JWSAlgorithm.RS256,
            JWSAlgorithm.RS384,
            JWSAlgorithm.RS512,
            JWSAlgorithm.ES256,
            JWSAlgorithm.ES384,
            JWSAlgorithm.ES512);

    private static final Duration SKEW = Duration.ofMinutes(1);

    /** @param audience the first of the token's that the provider accepts */
    record Verified(Entity provider, String subject, String audience) {
        Caller caller() {
            return Caller.unsigned(
                    Identity.withoutPolicies(Identity.Kind.FEDERATED, provider.getArn(), subject, subject));
        }

        Map<String, List<String>> conditionKeys() {
            return Map.of(
                    provider.getName() + ":sub", List.of(subject), provider.getName() + ":aud", List.of(audience));
        }
    }

    private final InstantSource clock;
    private final IssuerKeys issuerKeys;

    WebTokens(InstantSource clock) {
        this.clock = clock;
        this.issuerKeys = new IssuerKeys(clock);
    }

    Verified verify(String token, Records records) {
        SignedJWT jwt;
        JWTClaimsSet claims;
        try {
            jwt = SignedJWT.parse(token.strip());
            claims = jwt.getJWTClaimsSet();
        } catch (ParseException | RuntimeException e) {
            throw invalid("it is not a signed JWT");
        }
        if (!ALGORITHMS.contains(jwt.getHeader().getAlgorithm())) {
            throw invalid("it must be signed with RS256, RS384, RS512, ES256, ES384 or ES512");
        }
        String issuer = Objects.requireNonNullElse(claims.getIssuer(), "");
        Entity provider = records.find(Kind.PROVIDER, Providers.nameOf(issuer));
        if (provider == null || !provider.getUrl().equals(issuer)) {
            throw invalid("no OpenID Connect provider is registered with its issuer's URL");
        }
        if (!issuerKeys.anyPasses(provider, keys -> isSignedBy(jwt, keys))) {
            throw invalid("none of its issuer's keys signed it");
        }
        checkTimes(claims);
        String subject = claims.getSubject();
        if (subject == null || !subject.matches("[ -~]{1,255}")) {
            throw invalid("its subject must be 1 to 255 ASCII characters");
        }
        String audience = claims.getAudience().stream()
                .filter(provider.getClientIdsList()::contains)
                .findFirst()
                .orElseThrow(() -> invalid("its audience is not among the provider's client IDs"));
        return new Verified(provider, subject, audience);
    }

    @SuppressWarnings("JavaUtilDate") // The library's type.
    private void checkTimes(JWTClaimsSet claims) {
        Instant now = clock.instant();
        if (claims.getExpirationTime() == null) {
            throw invalid("it never expires");
        }
        if (!now.isBefore(claims.getExpirationTime().toInstant())) {
            throw IamError.ExpiredTokenException.because("The web identity token has expired.");
        }
        if (claims.getNotBeforeTime() != null
                && now.plus(SKEW).isBefore(claims.getNotBeforeTime().toInstant())) {
            throw invalid("it is not valid yet");
        }
    }

    private static boolean isSignedBy(SignedJWT jwt, JWKSet keys) {
        return new JWKSelector(JWKMatcher.forJWSHeader(jwt.getHeader()))
                .select(keys).stream().anyMatch(key -> isSignedBy(jwt, key));
    }

    private static boolean isSignedBy(SignedJWT jwt, JWK key) {
        try {
            return jwt.verify(key instanceof RSAKey rsa ? new RSASSAVerifier(rsa) : new ECDSAVerifier(key.toECKey()));
        } catch (JOSEException e) {
            return false;
        }
    }

    private static IamError.Refusal invalid(String why) {
        return IamError.InvalidIdentityToken.because("The web identity token is refused: " + why + ".");
    }
}
