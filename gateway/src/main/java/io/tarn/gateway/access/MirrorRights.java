package io.tarn.gateway.access;

import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.auth.Identity;
import io.tarn.gateway.iam.Directory;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.proto.Mirror;
import java.time.InstantSource;
import java.util.List;

/** What copying a whole bucket takes: of whoever sets a mirror going, and then of its creator for as long as it runs. */
public final class MirrorRights {
    private static final String USER_NAMED_ROOT = "root (a user)";

    private MirrorRights() {}

    public static List<Need> needs(String bucket, boolean inward) {
        return inward
                ? List.of(
                        Need.allObjects("s3:PutObject", bucket, ""), Need.allObjects("s3:PutObjectTagging", bucket, ""))
                : List.of(
                        Need.listing(bucket, ""),
                        Need.allObjects("s3:GetObject", bucket, ""),
                        Need.allObjects("s3:GetObjectTagging", bucket, ""));
    }

    /** How a mirror records its creator. */
    public static String nameOf(Caller caller) {
        return !caller.isRoot() && caller.name().equals(Identity.ROOT.name()) ? USER_NAMED_ROOT : caller.name();
    }

    /** Starts this process's mirrors. Any process may come to lead the namespace, so each must call it. */
    public static void startMirrors(ObjectStore store) {
        InstantSource clock = InstantSource.system();
        Directory directory = new Directory(store, clock);
        Authorizer authorizer = new Authorizer(store, clock);
        store.mirrors().start(mirror -> isPermitted(mirror, directory, authorizer, clock));
    }

    private static boolean isPermitted(Mirror mirror, Directory directory, Authorizer authorizer, InstantSource clock) {
        String name = mirror.getCreator();
        if (name.equals(Identity.ROOT.name())) {
            return true;
        }
        Identity creator = directory.named(name.equals(USER_NAMED_ROOT) ? Identity.ROOT.name() : name);
        if (creator == null) {
            return false;
        }
        Guard guard =
                new Guard(authorizer, new RequestFacts(Caller.unsigned(creator), null, null, clock, _ -> List.of()));
        return needs(mirror.getBucket(), mirror.getInward()).stream().allMatch(guard::may);
    }
}
