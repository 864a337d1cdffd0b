package io.tarn.metadata;

import com.google.protobuf.ByteString;
import io.tarn.cluster.ReplicatedDb;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Result;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The namespace's replicated database, in terms of its own commands. */
record Log(ReplicatedDb db) {
    Result submit(Command.Builder command) {
        return parse(db.submit(command.build().toByteString()));
    }

    /** For commands that add records: on a full disk these give way to deletes. */
    Result submitGrowth(Command.Builder command) {
        db.checkRoomToGrow();
        return submit(command);
    }

    /** For changes that every process must have seen, also those that read under a lease, before the call returns. */
    Result announce(Command.Builder command) {
        return parse(db.submitAndAnnounce(command.build().toByteString()));
    }

    Result announceGrowth(Command.Builder command) {
        db.checkRoomToGrow();
        return announce(command);
    }

    private static Result parse(ByteString result) {
        return View.parse(result.toByteArray(), Result.parser());
    }

    <T extends @Nullable Object> T read(Function<View, T> reader) {
        return db.read(reader);
    }
}
