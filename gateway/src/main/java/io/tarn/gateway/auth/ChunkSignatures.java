package io.tarn.gateway.auth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.tarn.gateway.protocol.Digests;

/** Checks the signatures in an aws-chunked body. Each signs the one before it, starting from the request's own. */
public final class ChunkSignatures {
    private static final String EMPTY_SHA256 = Digests.sha256Hex(new byte[0]);

    private final Hmac key;
    private final SigV4Claim claim;
    private String previous;

    ChunkSignatures(Hmac key, SigV4Claim claim) {
        this.key = key;
        this.claim = claim;
        this.previous = claim.signature();
    }

    public void verifyChunk(byte[] sha256, String signature) {
        verify("PAYLOAD", EMPTY_SHA256 + "\n" + Digests.hex(sha256), signature);
    }

    public void verifyTrailer(String name, String value, String signature) {
        verify("TRAILER", Digests.sha256Hex((name + ":" + value + "\n").getBytes(ISO_8859_1)), signature);
    }

    private void verify(String kind, String hashes, String signature) {
        String stringToSign = SigV4Claim.ALGORITHM + "-" + kind + "\n" + claim.timestamp() + "\n" + claim.scope() + "\n"
                + previous + "\n" + hashes;
        if (!Hmac.matches(key.signInHex(stringToSign), signature)) {
            throw Hmac.mismatch(stringToSign);
        }
        previous = signature;
    }
}
