package io.tarn.cli;

import io.tarn.cli.client.Units;
import io.tarn.ec.Scheme;
import io.tarn.gateway.GatewayConfig;
import io.tarn.objects.StoreConfig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** What a server prints once it answers requests. */
final class Banner {
    private Banner() {}

    /** @param asked the address as the user wrote it, with the port that was bound */
    static String text(
            InetSocketAddress asked, StoreConfig store, GatewayConfig gateway, RootKeys keys, String cacheLine)
            throws IOException {
        InetAddress bound = gateway.listen().getAddress();
        String endpoint = url(asked, bound, gateway);
        return """
                Tarn %s is ready at %s%s
                Data: %s (%s)%s

                To use it with the AWS CLI, paste this into another terminal:

                  %s
                  export AWS_ENDPOINT_URL=%s AWS_DEFAULT_REGION=us-east-1
                  aws s3 ls

                %s
                It does not survive the loss of the disk, or of the metadata folder.
                %s""".formatted(
                        Tarn.Version.number(),
                        endpoint,
                        bound.isAnyLocalAddress() ? " and on every other address of this machine" : "",
                        Terminal.printable(store.dir().toString()),
                        store.scheme(),
                        cacheLine,
                        keys.shellLine(),
                        Terminal.shellWord(endpoint),
                        survives(store.scheme()),
                        gateway.tls() == null && !bound.isLoopbackAddress()
                                ? "Traffic is not encrypted: set --tls-cert and --tls-key.\n"
                                : "");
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

    private static String survives(Scheme scheme) {
        return scheme.parity() == 0
                ? "What this server writes survives crashes and power cuts, but no damage: it has no parity."
                : "What this server writes survives crashes, power cuts, and any %d of its node folders corrupted or lost."
                        .formatted(scheme.parity());
    }
}
