package io.tarn.cluster.net;

import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;

/**
 * One kind of request and its reply.
 *
 * @param name such as {@code shard.write}. Calls that differ before the first dot never wait behind each other
 */
public record Call<Q extends MessageLite, R extends MessageLite>(String name, Parser<Q> request, Parser<R> reply) {
    public Call {
        if (!name.matches("[!-~]{1,100}")) {
            throw new IllegalArgumentException("not a call's name: " + name);
        }
    }
}
