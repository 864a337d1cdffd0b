package io.tarn.cluster.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Instant;
import java.util.Date;
import javax.net.ssl.X509TrustManager;
import org.bouncycastle.asn1.sec.SECObjectIdentifiers;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x500.X500NameBuilder;
import org.bouncycastle.asn1.x500.style.BCStyle;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.crypto.generators.SCrypt;
import org.bouncycastle.crypto.params.ECNamedDomainParameters;
import org.bouncycastle.crypto.params.ECPrivateKeyParameters;
import org.bouncycastle.crypto.params.ECPublicKeyParameters;
import org.bouncycastle.crypto.util.PrivateKeyInfoFactory;
import org.bouncycastle.crypto.util.SubjectPublicKeyInfoFactory;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/**
 * Mutual TLS from a shared secret. Every process derives the same P-256 key, and trusts only a peer that proves it has
 * that key. Dates in the certificate are not checked, so a wrong clock splits no cluster. It also holds the process's
 * address, which tells a caller whom it has reached.
 */
final class ClusterIdentity implements X509TrustManager {
    /** Whoever connects sees the public key, and can test guesses against it at leisure. */
    private static final int SHORTEST_SECRET = 16;

    static final class WrongSecret extends CertificateException {}

    final SslContext server;
    final SslContext client;
    private final X509Certificate certificate;

    ClusterIdentity(String secret, String address) throws IOException {
        if (secret.length() < SHORTEST_SECRET) {
            throw new IOException("TARN_CLUSTER_SECRET must have 16 characters or more: try `openssl rand -hex 32`");
        }
        ECNamedDomainParameters curve = ECNamedDomainParameters.lookup(SECObjectIdentifiers.secp256r1);
        byte[] seed = SCrypt.generate(secret.getBytes(UTF_8), "tarn cluster tls 1".getBytes(UTF_8), 1 << 14, 8, 1, 48);
        BigInteger scalar = new BigInteger(1, seed)
                .mod(curve.getN().subtract(BigInteger.ONE))
                .add(BigInteger.ONE);
        try {
            PrivateKey key = KeyFactory.getInstance("EC")
                    .generatePrivate(new PKCS8EncodedKeySpec(
                            PrivateKeyInfoFactory.createPrivateKeyInfo(new ECPrivateKeyParameters(scalar, curve))
                                    .getEncoded()));
            certificate = selfSigned(
                    address, key, new ECPublicKeyParameters(curve.getG().multiply(scalar), curve));
            server = strict(SslContextBuilder.forServer(key, certificate).clientAuth(ClientAuth.REQUIRE));
            client = strict(
                    SslContextBuilder.forClient().keyManager(key, certificate).endpointIdentificationAlgorithm(null));
        } catch (GeneralSecurityException | OperatorCreationException e) {
            throw new IOException("cannot make the cluster's certificate: " + e.getMessage(), e);
        }
    }

    private static X509Certificate selfSigned(String address, PrivateKey key, ECPublicKeyParameters publicKey)
            throws IOException, OperatorCreationException, CertificateException {
        // Not a common name, which has at most 64 characters.
        X500Name name = new X500NameBuilder().addRDN(BCStyle.DC, address).build();
        X509v3CertificateBuilder draft = new X509v3CertificateBuilder(
                name,
                BigInteger.ONE,
                Date.from(Instant.EPOCH),
                Date.from(Instant.parse("9999-12-31T23:59:59Z")),
                name,
                SubjectPublicKeyInfoFactory.createSubjectPublicKeyInfo(publicKey));
        return new JcaX509CertificateConverter()
                .getCertificate(draft.build(new JcaContentSignerBuilder("SHA256withECDSA").build(key)));
    }

    static String addressIn(Certificate peer) {
        byte[] name = ((X509Certificate) peer).getSubjectX500Principal().getEncoded();
        return X500Name.getInstance(name).getRDNs()[0].getFirst().getValue().toString();
    }

    // BoringSSL is at full speed from the first byte, where the JDK's AES-GCM crawls until it is compiled.
    private SslContext strict(SslContextBuilder builder) throws IOException {
        return builder.sslProvider(SslProvider.OPENSSL)
                .protocols("TLSv1.3")
                .trustManager(this)
                .build();
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
        if (chain.length == 0 || !chain[0].getPublicKey().equals(certificate.getPublicKey())) {
            throw new WrongSecret();
        }
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
        checkClientTrusted(chain, type);
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return new X509Certificate[0];
    }
}
