package io.tarn.gateway.admin;

import static io.tarn.gateway.admin.Route.single;
import static io.tarn.gateway.admin.Route.streamed;

import io.tarn.gateway.auth.Caller;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.remote.Remote;
import io.tarn.objects.remote.Remotes;
import java.util.List;

/** External S3 services. Their keys come in here, and no call gives them out. */
record RemoteCalls(ObjectStore store) {
    List<Route> routes() {
        return List.of(
                single(
                        "add-remote",
                        "tarn:PutRemote",
                        this::add,
                        "name",
                        "url",
                        "region",
                        "ca",
                        "accessKey",
                        "secretKey"),
                single("set-remote-keys", "tarn:PutRemote", this::setKeys, "name", "accessKey", "secretKey"),
                streamed("list-remotes", "tarn:ListRemotes", this::list),
                single("remove-remote", "tarn:DeleteRemote", this::remove, "name"));
    }

    private Json add(Json request, Caller caller) {
        Remote remote = new Remote(
                request.text("name"),
                Remote.parseUrl(request.text("url")),
                request.text("region", "us-east-1"),
                request.text("ca", ""));
        store.remotes().add(remote, keys(request));
        return describe(remote);
    }

    private Json setKeys(Json request, Caller caller) {
        store.remotes().replaceKeys(request.text("name"), keys(request));
        return new Json().put("name", request.text("name"));
    }

    private Json list(Json request, JsonLines lines) {
        List<Remotes.Entry> remotes = store.remotes().list();
        remotes.forEach(entry ->
                lines.send(Json.line("remote").putAll(describe(entry.remote())).put("usedBy", entry.users())));
        return new Json().put("remotes", remotes.size());
    }

    private Json remove(Json request, Caller caller) {
        store.remotes().remove(request.text("name"));
        return new Json().put("name", request.text("name"));
    }

    private static Remotes.Keys keys(Json request) {
        return new Remotes.Keys(request.text("accessKey"), request.text("secretKey"));
    }

    private static Json describe(Remote remote) {
        return new Json()
                .put("name", remote.name())
                .put("url", remote.url())
                .put("region", remote.region())
                .put("ownCa", !remote.ca().isEmpty());
    }
}
