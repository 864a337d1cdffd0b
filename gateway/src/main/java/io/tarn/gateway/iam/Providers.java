package io.tarn.gateway.iam;

import io.tarn.gateway.proto.Entity;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The OIDC issuers whose tokens may be traded for a role. Registering one makes no connection to it. */
final class Providers {
    private static final int MAX_CLIENT_IDS = 100;
    private static final int MAX_THUMBPRINTS = 5;
    private static final Pattern LOOPBACK = Pattern.compile("localhost|127(\\.\\d{1,3}){3}|\\[::1]");

    private Providers() {}

    /** The URL without its scheme, as the ARN and the condition keys have it. */
    static String nameOf(String url) {
        return url.replaceFirst("^https?://", "");
    }

    /** Checked before an ARN is made of it, which the audit log would show with any password. */
    static String requestedUrl(Call call) {
        String url = call.parameters.text("Url");
        if (!isIssuer(url)) {
            throw IamError.InvalidInput.because(
                    "Url must be https://HOST[:PORT][/PATH]. Plain http:// is for loopback alone.");
        }
        return url;
    }

    static Entity.Builder draft(Call call, Kind kind) {
        List<String> clients = call.parameters.list("ClientIDList", "");
        return withClients(Entities.draft(call, kind), clients.stream())
                .setUrl(requestedUrl(call))
                .addAllThumbprints(thumbprints(call));
    }

    private static boolean isIssuer(String url) {
        try {
            URI uri = new URI(url);
            return url.matches("https?://[^/?#@]+(/[^?#]*)?")
                    && uri.getHost() != null
                    && uri.getPort() <= 65_535
                    && (url.startsWith("https")
                            || LOOPBACK.matcher(uri.getHost()).matches());
        } catch (URISyntaxException e) {
            return false;
        }
    }

    static void get(Call call, Kind kind, Entity provider) {
        // AWS leaves the scheme out, and allows no port. Terraform would take a host before a port for a scheme.
        boolean asOnAws = provider.getUrl().matches("https://[^:/]+(/.*)?");
        call.xml
                .add("Url", asOnAws ? provider.getName() : provider.getUrl())
                .addTime("CreateDate", provider.getCreatedSeconds());
        call.members("ClientIDList", provider.getClientIdsList(), call.xml::text);
        call.members("ThumbprintList", provider.getThumbprintsList(), call.xml::text);
        Tags.write(call, provider);
    }

    static void list(Call call) {
        List<String> arns = call.records.all(Kind.PROVIDER).map(Entity::getArn).toList();
        call.members("OpenIDConnectProviderList", arns, arn -> call.xml.add("Arn", arn));
    }

    static void addClient(Call call, Kind kind, Entity provider) {
        Stream<String> added = Stream.of(call.parameters.text("ClientID"));
        call.records.put(
                kind, withClients(provider.toBuilder(), Stream.concat(provider.getClientIdsList().stream(), added)));
    }

    static void removeClient(Call call, Kind kind, Entity provider) {
        List<String> rest = Entities.without(provider.getClientIdsList(), call.parameters.text("ClientID"));
        call.records.put(kind, withClients(provider.toBuilder(), rest.stream()));
    }

    static void updateThumbprints(Call call, Kind kind, Entity provider) {
        call.records.put(kind, provider.toBuilder().clearThumbprints().addAllThumbprints(thumbprints(call)));
    }

    private static Entity.Builder withClients(Entity.Builder provider, Stream<String> clients) {
        provider.clearClientIds().addAllClientIds(clients.distinct().toList());
        Call.limit(provider.getClientIdsCount(), MAX_CLIENT_IDS, "client IDs");
        return provider;
    }

    private static List<String> thumbprints(Call call) {
        List<String> thumbprints = call.parameters.list("ThumbprintList", "");
        Call.limit(thumbprints.size(), MAX_THUMBPRINTS, "thumbprints");
        return thumbprints;
    }
}
