package io.tarn.gateway.iam;

import io.tarn.gateway.protocol.Digests;
import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;

/**
 * Trusts what Java does, and also a certificate that the server sends if an admin has given its SHA-1 thumbprint. The
 * chain must still lead from there to the server's own certificate, which must be for its host name.
 */
final class ThumbprintTrust extends X509ExtendedTrustManager {
    private final List<String> thumbprints;

    private ThumbprintTrust(List<String> thumbprints) {
        this.thumbprints = thumbprints;
    }

    static SSLContext context(List<String> thumbprints) {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, new TrustManager[] {new ThumbprintTrust(thumbprints)}, null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
            throws CertificateException {
        managerFor(chain).checkServerTrusted(chain, authType, engine);
    }

    private X509ExtendedTrustManager managerFor(X509Certificate[] chain) throws CertificateException {
        try {
            KeyStore anchors = KeyStore.getInstance(KeyStore.getDefaultType());
            anchors.load(null, null);
            for (X509Certificate certificate : chain) {
                String thumbprint = Digests.hex(Digests.named("SHA-1").digest(certificate.getEncoded()));
                if (thumbprints.stream().anyMatch(thumbprint::equalsIgnoreCase)) {
                    certificate.checkValidity();
                    anchors.setCertificateEntry(thumbprint, certificate);
                }
            }
            TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
            factory.init(anchors.size() == 0 ? null : anchors);
            return (X509ExtendedTrustManager) factory.getTrustManagers()[0];
        } catch (GeneralSecurityException | IOException e) {
            throw new CertificateException(e);
        }
    }

    // The HTTP client is a client, and always has an engine.

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, Socket socket) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, Socket socket) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType) {
        throw new UnsupportedOperationException();
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return new X509Certificate[0];
    }
}
