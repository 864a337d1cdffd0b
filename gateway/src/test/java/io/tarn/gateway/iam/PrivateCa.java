package io.tarn.gateway.iam;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.tarn.gateway.protocol.Digests;
import io.tarn.gateway.testing.TestGateway;
import java.math.BigInteger;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A certificate authority that no system trusts, and loopback servers that send its certificate after their own. */
final class PrivateCa {
    private static final GeneralName LOOPBACK = new GeneralName(GeneralName.iPAddress, "127.0.0.1");

    private final KeyPair keys = newKeys();
    private final X509Certificate certificate = issue("CN=ca", keys, keys, null);
    private X509Certificate lastServer;

    PrivateCa() throws Exception {}

    String thumbprint() throws Exception {
        return thumbprint(certificate);
    }

    String lastServerThumbprint() throws Exception {
        return thumbprint(lastServer);
    }

    HttpsServer serverForLoopback() throws Exception {
        return server(keys, LOOPBACK);
    }

    HttpsServer serverForAnotherHost() throws Exception {
        return server(keys, new GeneralName(GeneralName.dNSName, "other.invalid"));
    }

    HttpsServer serverSignedByAnother() throws Exception {
        return server(newKeys(), LOOPBACK);
    }

    private HttpsServer server(KeyPair signer, GeneralName host) throws Exception {
        KeyPair own = newKeys();
        lastServer = issue("CN=server", own, signer, host);
        char[] password = {'x'};
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        store.setKeyEntry("server", own.getPrivate(), password, new X509Certificate[] {lastServer, certificate});
        KeyManagerFactory managers = KeyManagerFactory.getInstance("SunX509");
        managers.init(store, password);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(managers.getKeyManagers(), null, null);
        HttpsServer server = HttpsServer.create(TestGateway.ANY_PORT, 0);
        server.setHttpsConfigurator(new HttpsConfigurator(context));
        return server;
    }

    private static X509Certificate issue(String subject, KeyPair own, KeyPair signer, GeneralName host)
            throws Exception {
        var builder = new JcaX509v3CertificateBuilder(
                new X500Name("CN=ca"),
                BigInteger.ONE,
                TestIssuer.in(-60),
                TestIssuer.in(3600),
                new X500Name(subject),
                own.getPublic());
        builder.addExtension(Extension.basicConstraints, true, new BasicConstraints(host == null));
        if (host != null) {
            builder.addExtension(Extension.subjectAlternativeName, false, new GeneralNames(host));
        }
        return new JcaX509CertificateConverter()
                .getCertificate(
                        builder.build(new JcaContentSignerBuilder("SHA256withECDSA").build(signer.getPrivate())));
    }

    private static KeyPair newKeys() throws Exception {
        return KeyPairGenerator.getInstance("EC").generateKeyPair();
    }

    private static String thumbprint(X509Certificate of) throws Exception {
        return Digests.hex(Digests.named("SHA-1").digest(of.getEncoded()));
    }
}
