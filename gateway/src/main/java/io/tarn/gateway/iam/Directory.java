package io.tarn.gateway.iam;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.auth.Identities;
import io.tarn.gateway.auth.Identity;
import io.tarn.gateway.auth.Signer;
import io.tarn.gateway.policy.Policy;
import io.tarn.gateway.proto.Entity;
import io.tarn.gateway.proto.Session;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.metadata.Documents;
import io.tarn.objects.ObjectStore;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The stored identities, as the gateway sees them.
 *
 * <p>What a key or token stands for is kept with the revision of the documents that it was read from, and serves only
 * while that revision stands. So a request costs one look-up, and any change is felt by the next one.
 */
public final class Directory implements Identities {
    private static final int MAX_KNOWN_SIGNERS = 20_000;
    private static final int MAX_POLICY_CHARS = 4 << 20;

    /** An attempt is lost only to a change that won, and each gateway makes one change at a time. */
    private static final int MAX_ATTEMPTS = 50;

    private record Claim(String accessKey, @Nullable String sessionToken) {}

    private record Known(Signer signer, long revision, long expiresSeconds) {}

    private final Documents documents;
    private final Seals seals;
    private final InstantSource clock;
    private final Lock changing = new ReentrantLock(true);
    private final Cache<Claim, Known> signers = Caffeine.newBuilder()
            .maximumSize(MAX_KNOWN_SIGNERS)
            .executor(Runnable::run)
            .build();
    private final LoadingCache<String, Policy> compiled = Caffeine.newBuilder()
            .maximumWeight(MAX_POLICY_CHARS)
            .weigher((String text, Policy _) -> text.length())
            .executor(Runnable::run)
            .build(text -> Policy.parse(text, Policy.Kind.IDENTITY));

    public Directory(ObjectStore store, InstantSource clock) {
        this.documents = store.namespace().documents();
        this.seals = new Seals(store.keyring());
        this.clock = clock;
    }

    @Override
    public @Nullable Signer find(String accessKey, @Nullable String sessionToken) {
        Claim claim = new Claim(accessKey, sessionToken);
        long revision = documents.revision();
        Known known = signers.getIfPresent(claim);
        if (known == null || known.revision() != revision) {
            known = read(records -> load(records, claim, revision)).orElse(null);
            if (known == null) {
                signers.invalidate(claim);
                return null;
            }
            signers.put(claim, known);
        }
        if (sessionToken != null && clock.instant().getEpochSecond() >= known.expiresSeconds()) {
            throw S3Error.ExpiredToken.because("The provided token has expired.");
        }
        return known.signer();
    }

    @Override
    public @Nullable String idOf(String arn) {
        return records().idOf(arn);
    }

    @Override
    public @Nullable String nameOf(String id) {
        Entity user = records().userOf(id);
        return user != null && user.getId().equals(id) ? user.getName() : null;
    }

    /** Null if there is no such user. */
    public @Nullable String idOfUser(String name) {
        Entity user = records().find(Kind.USER, name);
        return user == null ? null : user.getId();
    }

    /** Null if there is no such role. */
    public @Nullable String idOfRole(String name) {
        Entity role = records().find(Kind.ROLE, name);
        return role == null ? null : role.getId();
    }

    /** A user, or {@code ROLE/SESSION} with all the role's rights. Null if that user or role does not exist. */
    public @Nullable Identity named(String name) {
        String[] parts = name.split("/", 2);
        boolean isUser = parts.length == 1;
        return read(records -> Optional.ofNullable(records.find(isUser ? Kind.USER : Kind.ROLE, parts[0]))
                        .map(found -> isUser
                                ? identityOf(records, found)
                                : identityOf(
                                        records,
                                        Session.newBuilder()
                                                .setRoleName(found.getName())
                                                .setRoleId(found.getId())
                                                .setName(parts[1])
                                                .build())))
                .orElse(null);
    }

    Seals seals() {
        return seals;
    }

    Instant now() {
        return clock.instant();
    }

    /** For reads that need not fit together. */
    Records records() {
        return new Records(documents);
    }

    /** Runs the work, perhaps several times, until what it wrote is committed. If it throws, nothing is. */
    <T> T change(Function<Records, T> work) {
        changing.lock();
        try {
            return attempt(work, Records::commit);
        } finally {
            changing.unlock();
        }
    }

    /** Parts of two states could add up to a right that neither gave. */
    private <T> T read(Function<Records, T> work) {
        return attempt(work, records -> !records.isStale());
    }

    private <T> T attempt(Function<Records, T> work, Predicate<Records> finish) {
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            Records records = records();
            T result = work.apply(records);
            if (finish.test(records)) {
                return result;
            }
        }
        throw S3Error.SlowDown.because("Identities are being changed too fast. Please try again.");
    }

    private Optional<Known> load(Records records, Claim claim, long revision) {
        String accessKey = claim.accessKey();
        String token = claim.sessionToken();
        if (token != null) {
            Session session = seals.open(accessKey, token);
            Credentials credentials = new Credentials(accessKey, session.getSecretKey());
            Signer signer = new Signer(identityOf(records, session), credentials);
            return Optional.of(new Known(signer, revision, session.getExpiresSeconds()));
        }
        return Optional.ofNullable(records.userOf(accessKey))
                .flatMap(owner -> owner.getKeysList().stream()
                        .filter(key -> key.getActive() && key.getId().equals(accessKey))
                        .map(key ->
                                new Signer(identityOf(records, owner), new Credentials(accessKey, seals.secretOf(key))))
                        .map(signer -> new Known(signer, revision, Long.MAX_VALUE))
                        .findAny());
    }

    private Identity identityOf(Records records, Entity user) {
        Stream<Entity> groups =
                user.getGroupsList().stream().flatMap(name -> Stream.ofNullable(records.find(Kind.GROUP, name)));
        List<Policy> policies = compile(Stream.concat(Stream.of(user), groups).flatMap(each -> texts(records, each)));
        return identity(Identity.Kind.USER, user.getArn(), user.getName(), user.getId(), user, policies, null);
    }

    private Identity identityOf(Records records, Session session) {
        Entity role = records.find(Kind.ROLE, session.getRoleName());
        if (role == null || !role.getId().equals(session.getRoleId())) {
            throw S3Error.InvalidToken.because("The role of this session has been deleted.");
        }
        Stream<String> managed = session.getPolicyIdsMap().entrySet().stream()
                .flatMap(named -> Stream.ofNullable(records.findByArn(Kind.POLICY, named.getKey()))
                        .filter(policy -> policy.getId().equals(named.getValue())))
                .map(ManagedPolicies::defaultDocument);
        Stream<String> inline = Stream.of(session.getPolicy()).filter(text -> !text.isEmpty());
        boolean limited = !session.getPolicy().isEmpty() || session.getPolicyIdsCount() > 0;
        return identity(
                Identity.Kind.SESSION,
                Sessions.arnOf(session),
                role.getName() + "/" + session.getName(),
                Sessions.idOf(session),
                role,
                compile(texts(records, role)),
                limited ? compile(Stream.concat(inline, managed)) : null);
    }

    private static Identity identity(
            Identity.Kind kind,
            String arn,
            String name,
            String id,
            Entity principal,
            List<Policy> policies,
            @Nullable List<Policy> limits) {
        Map<String, String> tags = Map.copyOf(principal.getTagsMap());
        return new Identity(kind, arn, name, id, principal.getArn(), principal.getId(), policies, limits, tags);
    }

    private static Stream<String> texts(Records records, Entity holder) {
        return Stream.concat(
                holder.getInlinePoliciesMap().values().stream(),
                holder.getAttachedArnsList().stream()
                        .flatMap(arn -> Stream.ofNullable(records.findByArn(Kind.POLICY, arn)))
                        .map(ManagedPolicies::defaultDocument));
    }

    private List<Policy> compile(Stream<String> texts) {
        return texts.distinct().map(compiled::get).toList();
    }
}
