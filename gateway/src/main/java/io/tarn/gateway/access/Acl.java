package io.tarn.gateway.access;

import com.google.protobuf.ByteString;
import io.tarn.gateway.admin.Json;
import io.tarn.gateway.auth.Caller;
import java.util.List;

/**
 * An access control list. An object's is stored with the ID of the bucket in which it was set, and means nothing in any
 * other: a clone shares its source's objects, and starts private all the same.
 */
public record Acl(List<Grant> grants) {
    /** The canonical ID and the name of the account, which owns every bucket and object. */
    public static final String OWNER = "tarn";

    public static final String GROUPS = "http://acs.amazonaws.com/groups/";
    public static final String ALL_USERS = GROUPS + "global/AllUsers";
    public static final String AUTHENTICATED_USERS = GROUPS + "global/AuthenticatedUsers";
    public static final String LOG_DELIVERY = GROUPS + "s3/LogDelivery";

    public static final Grant OWNER_GRANT = new Grant(OWNER, OWNER, Permission.FULL_CONTROL);
    public static final Acl PRIVATE = new Acl(List.of(OWNER_GRANT));

    /** In place of a bucket's ID, for the list of a bucket itself, which no clone inherits. */
    public static final long OF_BUCKET = 0;

    public enum Permission {
        READ,
        WRITE,
        READ_ACP,
        WRITE_ACP,
        FULL_CONTROL
    }

    /** The grantee is a group's URI, a user's unique ID, or the owner, whose rights come from policies alone. */
    public record Grant(String grantee, String name, Permission permission) {
        public boolean isToGroup() {
            return grantee.startsWith(GROUPS);
        }

        boolean isPublic() {
            return grantee.equals(ALL_USERS) || grantee.equals(AUTHENTICATED_USERS);
        }

        boolean gives(Caller caller, Permission wanted) {
            return (permission == wanted || permission == Permission.FULL_CONTROL)
                    && (grantee.equals(ALL_USERS)
                            || (!caller.isAnonymous()
                                    && (grantee.equals(AUTHENTICATED_USERS) || grantee.equals(caller.id()))));
        }
    }

    public boolean isPublic() {
        return grants.stream().anyMatch(Grant::isPublic);
    }

    public boolean isPrivate() {
        return grants.stream().allMatch(grant -> grant.grantee().equals(OWNER));
    }

    /** The default list takes no bytes. */
    public ByteString encode(long bucketId) {
        if (equals(PRIVATE)) {
            return ByteString.EMPTY;
        }
        List<Json> stored = grants.stream()
                .map(grant -> new Json()
                        .put("to", grant.grantee())
                        .put("name", grant.name())
                        .put("may", grant.permission()))
                .toList();
        return Stored.encode(new Json().put("bucket", bucketId).put("grants", stored));
    }

    public static Acl decode(ByteString bytes, long bucketId) {
        Json stored = bytes.isEmpty() ? null : Stored.decode(bytes);
        if (stored == null || stored.number("bucket") != bucketId) {
            return PRIVATE;
        }
        return new Acl(stored.objects("grants").stream()
                .map(grant -> new Grant(grant.text("to"), grant.text("name"), Permission.valueOf(grant.text("may"))))
                .toList());
    }
}
