package io.tarn.cli;

import io.tarn.cli.client.Units;
import io.tarn.ec.Scheme;
import io.tarn.gateway.GatewayConfig;
import io.tarn.objects.Site;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.stream.Collectors;

/** What a server prints once it answers requests. */
final class Banner {
    private Banner() {}

    /** @param asked the address as the user wrote it, with the port that was bound */
    static String text(
            InetSocketAddress asked, Site site, Scheme scheme, GatewayConfig gateway, RootKeys keys, String cacheLine)
            throws IOException {
        InetAddress bound = gateway.listen().getAddress();
        String endpoint = url(asked, bound, gateway);
        return """
                Tarn %s is ready at %s%s
                Console: %s/_tarn/console/
                Data: %s (%s)%s

                To use it with the AWS CLI, paste this into another terminal:

                  %s
                  export AWS_ENDPOINT_URL=%s AWS_DEFAULT_REGION=us-east-1
                  aws s3 ls

                %s
                %s""".formatted(
                        Tarn.Version.number(),
                        endpoint,
                        bound.isAnyLocalAddress() ? " and on every other address of this machine" : "",
                        endpoint,
                        folders(site),
                        site.isAlone() ? scheme : "node " + site.network().self(),
                        cacheLine,
                        keys.shellLine(),
                        Terminal.shellWord(endpoint),
                        survives(site, scheme),
                        gateway.tls() == null && !bound.isLoopbackAddress()
                                ? "Traffic is not encrypted: set --tls-cert and --tls-key.\n"
                                : "");
    }

    static String withoutEndpoint(Site site) throws IOException {
        return "Tarn %s is ready as node %s%nData: %s%n"
                .formatted(Tarn.Version.number(), site.network().self(), folders(site));
    }

    private static String folders(Site site) {
        return Terminal.printable(site.dirs().stream().map(Path::toString).collect(Collectors.joining(", ")));
    }

    static String cacheLine(InetSocketAddress asked, GatewayConfig gateway, long sizeBytes) throws IOException {
        InetAddress bound = InetAddress.getByName(asked.getHostString());
        return "\nCache endpoint, for training jobs: %s (up to %s%s%s)"
                .formatted(
                        url(asked, bound, gateway),
                        Units.bytes(sizeBytes),
                        bound.isAnyLocalAddress() ? "; on every address of this machine" : "",
                        gateway.tls() == null && !bound.isLoopbackAddress() ? "; not encrypted" : "");
    }

    private static String url(InetSocketAddress asked, InetAddress bound, GatewayConfig gateway) {
        String host = bound.isAnyLocalAddress() ? "localhost" : asked.getHostString();
        return (gateway.tls() == null ? "http://" : "https://") + host + ":" + asked.getPort();
    }

    private static String survives(Site site, Scheme scheme) {
        if (!site.isAlone()) {
            return "'tarn status' says how many failures the cluster survives.";
        }
        int disks = site.spareMembers(scheme);
        if (disks > 0) {
            return "What this server writes survives crashes, power cuts, and the loss of any %d of its %d disks.%nIt does not survive the loss of the machine."
                    .formatted(disks, site.dirs().size());
        }
        return (scheme.parity() == 0
                        ? "What this server writes survives crashes and power cuts, but no damage: it has no parity."
                        : "What this server writes survives crashes, power cuts, and any %d of its node folders corrupted or lost."
                                .formatted(scheme.parity()))
                + "\nIt does not survive the loss of the %sdisk."
                        .formatted(site.dirs().size() == 1 ? "" : "first ");
    }
}
