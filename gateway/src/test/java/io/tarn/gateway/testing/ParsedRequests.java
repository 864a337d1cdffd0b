package io.tarn.gateway.testing;

import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.VirtualHosts;
import io.vertx.core.MultiMap;
import java.util.List;

/** Turns the text of a request's head into what the gateway's parts take, for tests without a server. */
public final class ParsedRequests {
    private ParsedRequests() {}

    public static S3Request parse(String head) {
        List<String> lines = head.strip().lines().toList();
        String[] requestLine = lines.getFirst().split(" ", 3);
        String[] target = (requestLine[1].contains("?") ? requestLine[1] : requestLine[1] + "?").split("\\?", 2);
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        for (String line : lines.subList(1, lines.size())) {
            String[] header = line.split(":", 2);
            headers.add(header[0], header[1].strip());
        }
        return new S3Request(requestLine[0], target[0], target[1], headers, new VirtualHosts(List.of()));
    }
}
