package io.tarn.gateway.s3;

import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.payload.ChecksumAlgorithm;
import io.tarn.gateway.payload.ChecksumValue;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.proto.Checksum;
import io.tarn.metadata.proto.StoredObject;

/** Stored checksums, and how replies show them. */
final class Checksums {
    static final String ALGORITHM_HEADER = "x-amz-checksum-algorithm";
    static final String TYPE_HEADER = "x-amz-checksum-type";
    static final String COMPOSITE = "COMPOSITE";
    static final String FULL_OBJECT = "FULL_OBJECT";

    private Checksums() {}

    static Checksum.Builder draft(ChecksumAlgorithm algorithm) {
        return Checksum.newBuilder().setAlgorithm(Checksum.Algorithm.valueOf(algorithm.name()));
    }

    static Checksum stored(ChecksumValue checksum) {
        return draft(checksum.algorithm()).setValue(checksum.value()).build();
    }

    static boolean isSet(Checksum checksum) {
        return checksum.getAlgorithm() != Checksum.Algorithm.NONE;
    }

    static ChecksumAlgorithm algorithm(Checksum checksum) {
        return isSet(checksum)
                ? ChecksumAlgorithm.valueOf(checksum.getAlgorithm().name())
                : ChecksumAlgorithm.DEFAULT;
    }

    static ChecksumValue value(Checksum checksum) {
        return new ChecksumValue(algorithm(checksum), checksum.getValue());
    }

    static String type(Checksum checksum) {
        return checksum.getComposite() ? COMPOSITE : FULL_OBJECT;
    }

    static void send(ChecksumValue checksum, Exchange exchange) {
        exchange.header(checksum.algorithm().header(), checksum.base64());
    }

    static void send(StoredObject object, Exchange exchange) {
        if (isSet(object.getChecksum())) {
            exchange.header(algorithm(object.getChecksum()).header(), text(object));
            exchange.header(TYPE_HEADER, type(object.getChecksum()));
        }
    }

    /** Writes the bare value, as parts and GetObjectAttributes have it. */
    static XmlWriter write(Checksum checksum, XmlWriter xml) {
        return isSet(checksum)
                ? xml.add(algorithm(checksum).element(), value(checksum).base64())
                : xml;
    }

    static XmlWriter write(StoredObject object, XmlWriter xml) {
        Checksum checksum = object.getChecksum();
        return isSet(checksum)
                ? xml.add(algorithm(checksum).element(), text(object)).add("ChecksumType", type(checksum))
                : xml;
    }

    /** Writes which kind of checksum there is, as listings do. */
    static XmlWriter writeKind(Checksum checksum, XmlWriter xml) {
        return isSet(checksum)
                ? xml.add("ChecksumAlgorithm", checksum.getAlgorithm().name()).add("ChecksumType", type(checksum))
                : xml;
    }

    /** The suffix is how clients know not to compare a composite checksum with the bytes. */
    private static String text(StoredObject object) {
        String base64 = value(object.getChecksum()).base64();
        return object.getChecksum().getComposite() ? base64 + "-" + object.getPartCount() : base64;
    }
}
