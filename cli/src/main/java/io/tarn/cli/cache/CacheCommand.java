package io.tarn.cli.cache;

import io.tarn.cli.client.Output;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import picocli.CommandLine.Command;

@Command(
        name = "cache",
        description = "Stage datasets in the cache, and see how it does.",
        subcommands = {WarmCommand.class, CacheCommand.Unpin.class, CacheCommand.Evict.class, CacheStatusCommand.class})
public final class CacheCommand {
    @Command(
            name = "unpin",
            description = "Let a dataset be evicted again.",
            footer = "tarn cache unpin s3://data--snap-v1")
    static final class Unpin extends DatasetCommand {
        @Override
        protected void run(Output out) throws IOException {
            Json before = callAll("unpin-cache", requests(), showMissing(out));
            finish(out, before, "Unpinned %s of %s.".formatted(bytes(before, "pinnedBytes"), objects(before)));
        }
    }

    @Command(
            name = "evict",
            description = "Drop a dataset from the cache, pinned or not. The objects stay.",
            footer = "tarn cache evict s3://data--snap-v1/train/")
    static final class Evict extends DatasetCommand {
        @Override
        protected void run(Output out) throws IOException {
            Json before = callAll("evict-cache", requests(), showMissing(out));
            finish(out, before, "Evicted %s of %s.".formatted(bytes(before, "residentBytes"), objects(before)));
        }
    }
}
