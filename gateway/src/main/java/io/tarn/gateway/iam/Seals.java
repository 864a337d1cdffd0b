package io.tarn.gateway.iam;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.tarn.cluster.StoreException;
import io.tarn.gateway.proto.AccessKey;
import io.tarn.gateway.proto.Session;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.objects.crypto.Keyring;
import java.util.Base64;

/** Wraps secret keys and sessions with the store's keyring. Each opens only for the access key it was made for. */
final class Seals {
    private final Keyring keyring;

    Seals(Keyring keyring) {
        this.keyring = keyring;
    }

    ByteString wrapSecret(String accessKey, String secretKey) {
        return keyring.wrap("access key " + accessKey, ByteString.copyFromUtf8(secretKey));
    }

    String secretOf(AccessKey key) {
        return keyring.unwrap("access key " + key.getId(), key.getWrappedSecret())
                .toStringUtf8();
    }

    String seal(String accessKey, Session session) {
        ByteString plain = session.toBuilder().setFormat(Records.FORMAT).build().toByteString();
        return Base64.getUrlEncoder()
                .withoutPadding()
                .encodeToString(keyring.wrap("session " + accessKey, plain).toByteArray());
    }

    Session open(String accessKey, String token) {
        Session session;
        try {
            ByteString sealed = ByteString.copyFrom(Base64.getUrlDecoder().decode(token));
            session = Session.parseFrom(keyring.unwrap("session " + accessKey, sealed));
        } catch (IllegalArgumentException | StoreException | InvalidProtocolBufferException e) {
            throw S3Error.InvalidToken.because(
                    "The session token does not belong to this access key. Is an old AWS_SESSION_TOKEN set?");
        }
        if (session.getFormat() != Records.FORMAT) {
            throw S3Error.InvalidToken.because("The session token has the unknown format " + session.getFormat() + ".");
        }
        return session;
    }
}
