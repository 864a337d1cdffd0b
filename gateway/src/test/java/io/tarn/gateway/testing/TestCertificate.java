package io.tarn.gateway.testing;

import io.tarn.gateway.GatewayConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;

/** A self-signed certificate for the loopback addresses, made by the JDK's keytool once for all tests. */
public final class TestCertificate {
    private static final String PASSWORD = "not-secret";
    private static KeyStore store;

    private TestCertificate() {}

    public static GatewayConfig.Tls writePem(Path folder) throws Exception {
        KeyStore keys = store(folder);
        return new GatewayConfig.Tls(
                write(
                        folder.resolve("cert.pem"),
                        "CERTIFICATE",
                        keys.getCertificate("tarn").getEncoded()),
                write(
                        folder.resolve("key.pem"),
                        "PRIVATE KEY",
                        keys.getKey("tarn", PASSWORD.toCharArray()).getEncoded()));
    }

    public static Path write(Path file, String label, byte[] der) throws IOException {
        String base64 = Base64.getMimeEncoder().encodeToString(der);
        return Files.writeString(file, "-----BEGIN %s-----\n%s\n-----END %s-----\n".formatted(label, base64, label));
    }

    /** Trusts the certificate that {@link #writePem} wrote, and no other. */
    public static synchronized TrustManager[] trustManagers() {
        try {
            TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
            factory.init(store);
            return factory.getTrustManagers();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static synchronized KeyStore store(Path folder) throws Exception {
        if (store == null) {
            Path file = folder.resolve("test.p12");
            String keytool =
                    Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
            Process process = new ProcessBuilder(
                            keytool,
                            "-genkeypair",
                            "-alias",
                            "tarn",
                            "-keyalg",
                            "EC",
                            "-dname",
                            "CN=localhost",
                            "-ext",
                            "san=dns:localhost,ip:127.0.0.1",
                            "-storepass",
                            PASSWORD,
                            "-keystore",
                            file.toString())
                    .redirectErrorStream(true)
                    .start();
            String output = String.join("\n", process.inputReader().lines().toList());
            if (process.waitFor() != 0) {
                throw new IOException("keytool failed: " + output);
            }
            store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
        }
        return store;
    }
}
