package io.tarn.objects.crypto;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Namespace;
import io.tarn.objects.Formats;
import io.tarn.objects.proto.Envelope;
import io.tarn.objects.proto.Envelope.Mode;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A store's keys, the same in each of its processes. Thread-safe. */
public final class Keyring {
    /** The document that holds the store's key, wrapped by the master key. */
    public static final String STORE_KEY_KIND = "store-key";

    public static final String STORE_KEY_NAME = "current";

    private final StoreKeyKeeper keeper;
    private final Secret storeKey;
    private final NamedKeys named;

    private Keyring(StoreKeyKeeper keeper, Secret storeKey, NamedKeys named) {
        this.keeper = keeper;
        this.storeKey = storeKey;
        this.named = named;
    }

    /**
     * For a process that has locked its data folders, once the namespace is ready.
     *
     * @throws IOException if the master key is wrong or missing, with one line for the user
     */
    public static Keyring open(Namespace namespace, MasterKeys masterKeys) throws IOException {
        StoreKeyKeeper keeper = new StoreKeyKeeper(namespace, masterKeys);
        Secret storeKey = keeper.open();
        return new Keyring(keeper, storeKey, new NamedKeys(namespace.documents(), storeKey));
    }

    /** Encrypts and authenticates a secret. It unwraps only for the same purpose. */
    public ByteString wrap(String purpose, ByteString secret) {
        return storeKey.wrap("secret " + purpose, secret.toByteArray());
    }

    /** {@code DATA_LOST} for anything but what {@link #wrap} gave. */
    public ByteString unwrap(String purpose, ByteString wrapped) {
        return ByteString.copyFrom(storeKey.unwrapOwn("secret " + purpose, wrapped, "A stored secret"));
    }

    public NamedKeys named() {
        return named;
    }

    /** A key for one object or upload, or null for {@link Protection#NONE}. */
    public @Nullable DataKey newKey(Protection protection, @Nullable CustomerKey customerKey) {
        if (protection.mode() == Mode.NONE) {
            return null;
        }
        WarmUp.start();
        Secret key = Secret.random();
        Envelope.Builder envelope = Envelope.newBuilder()
                .setVersion(Formats.VERSION)
                .setMode(protection.mode())
                .setKeyName(protection.keyName())
                .setContext(protection.context());
        Secret above = keyAbove(protection.mode(), protection.keyName(), customerKey);
        envelope.setWrappedKey(above.wrap(purpose(protection.context()), key.bytes()));
        return new DataKey(key, envelope.build());
    }

    /**
     * The key of an object or upload, or null if it has none.
     *
     * @param customerKey used only if the object needs one: {@code INVALID_ARGUMENT} if it is missing or wrong
     */
    public @Nullable DataKey unlock(ByteString encryption, @Nullable CustomerKey customerKey) {
        if (encryption.isEmpty()) {
            return null;
        }
        WarmUp.start();
        Envelope envelope = Protection.parse(encryption);
        Secret above = keyAbove(envelope.getMode(), envelope.getKeyName(), customerKey);
        String purpose = purpose(envelope.getContext());
        byte[] key = envelope.getMode() == Mode.CUSTOMER_KEY
                ? above.unwrap(purpose, envelope.getWrappedKey())
                : above.unwrapOwn(purpose, envelope.getWrappedKey(), "The object's key");
        if (key == null) {
            throw new StoreException(
                    Reason.INVALID_ARGUMENT, "The customer key is not the one that the object was encrypted with.");
        }
        return new DataKey(new Secret(key), envelope);
    }

    private Secret keyAbove(Mode mode, String keyName, @Nullable CustomerKey customerKey) {
        return switch (mode) {
            case STORE_KEY -> storeKey;
            case NAMED_KEY -> named.get(keyName);
            case CUSTOMER_KEY -> {
                if (customerKey == null) {
                    throw new StoreException(
                            Reason.INVALID_ARGUMENT,
                            "The object is encrypted with a customer's key (SSE-C), and the request has none.");
                }
                // With the store's key mixed in, a stolen disk is no way to try guesses at a weak one.
                yield storeKey.derive("customer", customerKey.secret.bytes());
            }
            case NONE, UNRECOGNIZED ->
                throw new StoreException(Reason.INTERNAL, "The object is encrypted in a mode of a newer Tarn.");
        };
    }

    private static String purpose(String context) {
        return "data key " + context;
    }

    /**
     * Wraps the store's key under a new master key, and returns that key's ID. No data is rewritten.
     *
     * @param beforeOldKeyGoes replaces the backups that need the old key. If it throws, both keys are kept
     */
    public String rotateMasterKey(Runnable beforeOldKeyGoes) {
        try {
            return keeper.rotate(storeKey, beforeOldKeyGoes);
        } catch (IOException e) {
            throw new StoreException(Reason.INVALID_ARGUMENT, "The rotation was not finished: " + e.getMessage(), e);
        }
    }

    /** The master keys that open the store. */
    public List<String> masterKeyIds() {
        return keeper.masterKeyIds();
    }
}
