package io.tarn.cluster;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;

/** What commands do. Runs on one thread, and must be deterministic: time comes from the transaction. */
@FunctionalInterface
public interface Rules {
    /** Throwing undoes the command's changes; a {@link StoreException} reaches whoever submitted it. */
    ByteString apply(Transaction tx, ByteString command) throws InvalidProtocolBufferException;
}
