package io.tarn.cli;

import io.tarn.cli.client.Units;
import io.tarn.gateway.Gateway;
import io.tarn.objects.StoreConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;

/** A server's flags for the cache and its endpoint. */
final class CacheOptions {
    private static final String OFF = "off";

    @Option(
            names = "--cache-listen",
            paramLabel = "HOST:PORT",
            converter = AddressOrOff.class,
            description = "The cache endpoint, or 'off' for no cache. Default: the port after that of --listen")
    private @Nullable String listen;

    @Option(
            names = "--cache-dir",
            paramLabel = "DIR",
            description = "A folder on a fast disk. May be repeated. Default: 'cache' in the data folder")
    private List<Path> dirs = List.of();

    @Option(
            names = "--cache-size",
            paramLabel = "SIZE",
            converter = Size.class,
            description = "The most disk for the cache, such as 100GiB. Default: a tenth of the free space")
    private @Nullable Long sizeBytes;

    StoreConfig addTo(StoreConfig store) {
        if (OFF.equals(listen)) {
            return store;
        }
        return store.withCache(dirs, sizeBytes == null ? OptionalLong.empty() : OptionalLong.of(sizeBytes));
    }

    /** The endpoint of a node that has no other. */
    InetSocketAddress addressAlone() {
        return Converters.address(listen == null || OFF.equals(listen) ? "127.0.0.1:9001" : listen);
    }

    /**
     * Opens the cache endpoint beside the main one.
     *
     * @param main the main endpoint, as the user wrote it
     * @return the host as the user wrote it, with the port that was bound
     */
    InetSocketAddress listen(Gateway gateway, InetSocketAddress main) throws IOException {
        InetSocketAddress asked = listen == null ? main : Converters.address(listen);
        int port = listen == null
                ? gateway.listenForCacheNearby()
                : gateway.listenForCache(new InetSocketAddress(asked.getHostString(), asked.getPort()));
        return InetSocketAddress.createUnresolved(asked.getHostString(), port);
    }

    static final class AddressOrOff implements ITypeConverter<String> {
        @Override
        public String convert(String text) throws Exception {
            if (text.equalsIgnoreCase(OFF)) {
                return OFF;
            }
            Converters.explained(Converters::address).convert(text);
            return text;
        }
    }

    static final class Size implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) throws Exception {
            return Converters.explained(Units::parseBytes).convert(text);
        }
    }
}
