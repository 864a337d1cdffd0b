package io.tarn.placement;

import java.util.HexFormat;

/** Names one shard file: a container, one of its layouts, and the shard's place in that layout. */
record ShardId(long container, int generation, int index) {
    String fileName() {
        return HexFormat.of().toHexDigits(container) + "-" + generation + "-" + index + ".shard";
    }
}
