package io.tarn.cli;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Cluster addresses, in the one spelling by which nodes know each other. */
public final class NodeNames {
    private NodeNames() {}

    public static List<String> of(List<InetSocketAddress> addresses) {
        return addresses.stream().map(NodeNames::of).toList();
    }

    /** An address is a node's name too, so it must be one that the others can call. */
    public static String of(InetSocketAddress address) {
        String host = host(address);
        if (address.getPort() == 0 || host.matches("0\\.0\\.0\\.0|\\[[0:]+]")) {
            throw new IllegalArgumentException(
                    "other nodes cannot call %s:%d: write the host's own name or address, and a port. To listen on every address, add --cluster-bind"
                            .formatted(host, address.getPort()));
        }
        return host + ":" + address.getPort();
    }

    /** Where the node named {@code self} listens, unless it was told. */
    public static String toBind(@Nullable InetSocketAddress bind, String self) {
        return bind == null ? self : host(bind) + ":" + bind.getPort();
    }

    /** Brackets may hold an IPv4 address too, so that a template need not know the family. */
    private static String host(InetSocketAddress address) {
        return address.getHostString().toLowerCase(Locale.ROOT).replaceFirst("^\\[([\\d.]+)]$", "$1");
    }
}
