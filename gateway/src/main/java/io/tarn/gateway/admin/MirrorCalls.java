package io.tarn.gateway.admin;

import static io.tarn.gateway.admin.Route.filtered;
import static io.tarn.gateway.admin.Route.single;
import static io.tarn.gateway.admin.Route.streamed;

import io.tarn.gateway.access.Guard;
import io.tarn.gateway.access.MirrorRights;
import io.tarn.gateway.access.Need;
import io.tarn.gateway.auth.Caller;
import io.tarn.metadata.Names;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.mirror.Mirrors;
import io.tarn.objects.proto.Mirror;
import java.util.List;
import java.util.Locale;

/** Mirrors and imports. They use a remote's keys, so their actions are required on the whole store. */
record MirrorCalls(ObjectStore store) {
    private static final long DEFAULT_INTERVAL_SECONDS = 60;

    List<Route> routes() {
        String manage = "tarn:ManageMirror";
        return List.of(
                single(
                                "add-mirror",
                                "tarn:PutMirror",
                                this::addMirror,
                                "name",
                                "bucket",
                                "remote",
                                "remoteBucket",
                                "prefix",
                                "delete",
                                "everySeconds")
                        .on(adding(false)),
                single(
                                "add-import",
                                "tarn:PutImport",
                                this::addImport,
                                "name",
                                "bucket",
                                "remote",
                                "remoteBucket",
                                "prefix")
                        .on(adding(true)),
                streamed("list-mirrors", "tarn:ListMirrors", this::list, "name"),
                filtered("list-uncopied", "tarn:ListMirrors", this::listUncopied, "name"),
                streamed("run-mirror", manage, this::run, "name").on(this::starting),
                single("pause-mirror", manage, this::pause, "name"),
                single("resume-mirror", manage, this::resume, "name").on(this::starting),
                single("remove-mirror", "tarn:DeleteMirror", this::remove, "name"));
    }

    private static Route.Scope adding(boolean inward) {
        return (action, request, guard) -> {
            Scopes.store(action, request, guard);
            requireCopying(request.text("bucket"), inward, guard);
        };
    }

    private void starting(String action, Json request, Guard guard) {
        Scopes.store(action, request, guard);
        Mirror mirror = store.mirrors().get(request.text("name")).mirror();
        requireCopying(mirror.getBucket(), mirror.getInward(), guard);
    }

    /** A pass's own reads and writes meet no policy, so whoever sets it going must have the right to them all. */
    private static void requireCopying(String bucket, boolean inward, Guard guard) {
        MirrorRights.needs(bucket, inward).forEach(guard::require);
    }

    private Json addMirror(Json request, Caller caller) {
        long byDefault = Names.isSnapshot(request.text("bucket")) ? 0 : DEFAULT_INTERVAL_SECONDS;
        long seconds = request.has("everySeconds") ? request.number("everySeconds") : byDefault;
        return describe(store.mirrors()
                .add(draft(request, caller)
                        .setDeletes(request.flag("delete"))
                        .setIntervalMillis(Math.clamp(seconds, -1, Integer.MAX_VALUE) * 1000L)
                        .build()));
    }

    private Json addImport(Json request, Caller caller) {
        return describe(
                store.mirrors().add(draft(request, caller).setInward(true).build()));
    }

    private static Mirror.Builder draft(Json request, Caller caller) {
        return Mirror.newBuilder()
                .setName(request.text("name"))
                .setBucket(request.text("bucket"))
                .setRemote(request.text("remote"))
                .setRemoteBucket(request.text("remoteBucket"))
                .setPrefix(request.text("prefix", ""))
                .setCreator(MirrorRights.nameOf(caller));
    }

    private Json list(Json request, JsonLines lines) {
        List<Mirrors.Status> mirrors = request.has("name")
                ? List.of(store.mirrors().get(request.text("name")))
                : store.mirrors().list();
        mirrors.forEach(status -> lines.send(Json.line("mirror").putAll(describe(status))));
        return new Json().put("mirrors", mirrors.size());
    }

    private Json listUncopied(Json request, JsonLines lines, Guard guard) {
        Mirror mirror = store.mirrors().get(request.text("name")).mirror();
        guard.require(Need.listing(mirror.getBucket(), ""));
        store.mirrors()
                .failures(mirror)
                .forEach(failure -> lines.send(
                        Json.line("uncopied").put("key", failure.key()).put("reason", failure.reason())));
        return new Json().put("uncopied", mirror.getUncopied());
    }

    private Json run(Json request, JsonLines lines) {
        return describe(store.mirrors().run(request.text("name"), status -> {
            lines.checkClient();
            Mirror.Pass pass = status.mirror().getPass();
            lines.reportProgress(() -> new Json()
                    .put("doneBytes", pass.getCopiedBytes())
                    .put("totalBytes", pass.getTotalBytes() == 0 ? null : pass.getTotalBytes()));
        }));
    }

    private Json pause(Json request, Caller caller) {
        return describe(store.mirrors().pause(request.text("name")));
    }

    private Json resume(Json request, Caller caller) {
        return describe(store.mirrors().resume(request.text("name"), MirrorRights.nameOf(caller)));
    }

    private Json remove(Json request, Caller caller) {
        store.mirrors().remove(request.text("name"));
        return new Json().put("name", request.text("name"));
    }

    private static Json describe(Mirrors.Status status) {
        Mirror mirror = status.mirror();
        boolean erred = mirror.getErrorMillis() != 0;
        return new Json()
                .put("name", mirror.getName())
                .put("direction", mirror.getInward() ? "import" : "mirror")
                .put("bucket", mirror.getBucket())
                .put("remote", mirror.getRemote())
                .put("remoteBucket", mirror.getRemoteBucket())
                .put("prefix", mirror.getPrefix())
                .put("delete", mirror.getDeletes())
                .put("everySeconds", mirror.getIntervalMillis() == 0 ? null : mirror.getIntervalMillis() / 1000)
                .put("creator", mirror.getCreator())
                .put("state", status.state().name().toLowerCase(Locale.ROOT))
                .put("lagSeconds", status.lag().toSeconds())
                .put("uncopied", mirror.getUncopied())
                .put("pass", mirror.hasPass() ? describe(mirror.getPass()) : null)
                .put("lastPass", mirror.hasLast() ? describe(mirror.getLast()) : null)
                .put("error", erred ? mirror.getError() : null)
                .put("errorAt", erred ? Times.of(mirror.getErrorMillis()) : null);
    }

    private static Json describe(Mirror.Pass pass) {
        return new Json()
                .put("started", Times.of(pass.getStartedMillis()))
                .put("finished", pass.getFinishedMillis() == 0 ? null : Times.of(pass.getFinishedMillis()))
                .put("copied", pass.getCopied())
                .put("copiedBytes", pass.getCopiedBytes())
                .put("deleted", pass.getDeleted());
    }
}
