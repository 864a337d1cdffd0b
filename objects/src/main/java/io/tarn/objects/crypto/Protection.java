package io.tarn.objects.crypto;

import com.google.protobuf.ByteString;
import io.tarn.objects.Formats;
import io.tarn.objects.proto.Envelope;
import io.tarn.objects.proto.Envelope.Mode;

/**
 * Which key an object's data key is under. None of this is secret.
 *
 * @param keyName empty unless the key is a named one, as is the context
 */
public record Protection(Mode mode, String keyName, String context) {
    public static final Protection NONE = new Protection(Mode.NONE, "", "");
    public static final Protection STORE_KEY = new Protection(Mode.STORE_KEY, "", "");
    public static final Protection CUSTOMER_KEY = new Protection(Mode.CUSTOMER_KEY, "", "");

    public static Protection named(String keyName, String context) {
        return new Protection(Mode.NAMED_KEY, keyName, context);
    }

    /** Reads the {@code encryption} of an object or an upload. */
    public static Protection of(ByteString encryption) {
        if (encryption.isEmpty()) {
            return NONE;
        }
        Envelope envelope = parse(encryption);
        return new Protection(envelope.getMode(), envelope.getKeyName(), envelope.getContext());
    }

    public boolean needsCustomerKey() {
        return mode == Mode.CUSTOMER_KEY;
    }

    static Envelope parse(ByteString encryption) {
        return Formats.parse(Envelope.parser(), encryption, Envelope::getVersion, "The object's encryption");
    }
}
