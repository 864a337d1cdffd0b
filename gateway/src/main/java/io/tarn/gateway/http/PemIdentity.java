package io.tarn.gateway.http;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.KeyCertOptions;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.impl.KeyStoreHelper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.util.List;

/** Loads a server's TLS identity, so that a mistake in it stops the start instead of failing every handshake. */
public final class PemIdentity {
    private PemIdentity() {}

    public static KeyCertOptions load(Path certificate, Path key) throws IOException {
        Buffer certificatePem = read(certificate);
        Buffer keyPem = read(key);
        try {
            checkPair(KeyStoreHelper.loadKeyCert(List.of(keyPem), List.of(certificatePem)));
        } catch (Exception e) {
            throw new IOException(
                    "cannot use the TLS certificate " + certificate + " with the key " + key + ": " + e.getMessage(),
                    e);
        }
        return new PemKeyCertOptions().setCertValue(certificatePem).setKeyValue(keyPem);
    }

    private static Buffer read(Path file) throws IOException {
        if (!Files.isReadable(file) || Files.isDirectory(file)) {
            throw new IOException("cannot read the TLS file " + file);
        }
        return Buffer.buffer(Files.readAllBytes(file));
    }

    private static void checkPair(KeyStore store) throws GeneralSecurityException {
        String alias = store.aliases().nextElement();
        PrivateKey key = (PrivateKey) store.getKey(alias, KeyStoreHelper.DUMMY_PASSWORD.toCharArray());
        Signature signature = Signature.getInstance(
                switch (key.getAlgorithm()) {
                    case "RSA" -> "SHA256withRSA";
                    case "EC" -> "SHA256withECDSA";
                    default -> key.getAlgorithm();
                });
        signature.initSign(key);
        byte[] proof = signature.sign();
        signature.initVerify(store.getCertificate(alias).getPublicKey());
        if (!signature.verify(proof)) {
            throw new GeneralSecurityException("the key does not belong to the certificate");
        }
    }
}
