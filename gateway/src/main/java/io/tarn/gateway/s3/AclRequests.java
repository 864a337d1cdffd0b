package io.tarn.gateway.s3;

import io.tarn.gateway.access.Acl;
import io.tarn.gateway.access.Acl.Grant;
import io.tarn.gateway.access.Acl.Permission;
import io.tarn.gateway.access.BucketRules;
import io.tarn.gateway.access.PublicAccessBlock;
import io.tarn.gateway.auth.Identities;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.Text;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.metadata.Namespace;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the ACL that a request asks for: a canned one, grants in headers, or a document. */
record AclRequests(Namespace namespace, Identities identities) {
    private static final String CANNED = "x-amz-acl";
    private static final String FOR_OWNER = "bucket-owner-full-control";
    private static final Set<String> PRIVATE_NAMES =
            Set.of("", "private", FOR_OWNER, "bucket-owner-read", "aws-exec-read");
    private static final Set<String> GROUPS = Set.of(Acl.ALL_USERS, Acl.AUTHENTICATED_USERS, Acl.LOG_DELIVERY);
    private static final Map<String, String> TYPES = Map.of("ID", "id", "URI", "uri", "EmailAddress", "emailaddress");
    private static final List<Map.Entry<String, Permission>> GRANT_HEADERS = List.of(
            Map.entry("x-amz-grant-read", Permission.READ),
            Map.entry("x-amz-grant-write", Permission.WRITE),
            Map.entry("x-amz-grant-read-acp", Permission.READ_ACP),
            Map.entry("x-amz-grant-write-acp", Permission.WRITE_ACP),
            Map.entry("x-amz-grant-full-control", Permission.FULL_CONTROL));
    private static final int MAX_GRANTS = 100;

    /** Whether the headers ask for more than the default. */
    static boolean shares(S3Request request) {
        return !PRIVATE_NAMES.contains(cannedName(request)) || hasGrants(request);
    }

    /** For an object that is being made. Most requests ask for nothing, and cost nothing. */
    Acl ofNewObject(Call call) {
        Acl acl = inHeaders(call.request());
        return acl == null || cannedName(call.request()).equals(FOR_OWNER) ? Acl.PRIVATE : admit(acl, call);
    }

    /** For PutBucketAcl and PutObjectAcl. */
    Acl ofUpdate(Call call) {
        Acl acl = inHeaders(call.request());
        if (acl != null && call.body().length > 0) {
            throw S3Error.UnexpectedContent.because("Give an ACL in headers or in the body, not in both.");
        }
        if (acl == null && call.body().length == 0) {
            throw S3Error.MissingSecurityHeader.because("The request has no x-amz-acl header, grant or body.");
        }
        return admit(acl != null ? acl : inDocument(call), call);
    }

    private Acl admit(Acl acl, Call call) {
        BucketRules rules = call.guard().rulesOf(call.bucket());
        if (!rules.usesAcls()) {
            throw S3Error.AccessControlListNotSupported.because("The bucket does not allow ACLs.");
        }
        if (acl.isPublic() && rules.blocks(PublicAccessBlock.Flag.BlockPublicAcls, namespace)) {
            throw S3Error.AccessDenied.because("Access Denied: the BlockPublicAcls setting forbids public ACLs.");
        }
        return acl;
    }

    @Nullable
    Acl inHeaders(S3Request request) {
        String canned = cannedName(request);
        if (!hasGrants(request)) {
            return canned.isEmpty() ? null : canned(canned);
        }
        if (!canned.isEmpty()) {
            throw S3Error.InvalidRequest.because("Specifying both Canned ACLs and Header Grants is not allowed.");
        }
        List<Grant> grants = new ArrayList<>();
        for (Map.Entry<String, Permission> header : GRANT_HEADERS) {
            for (String grantee : Text.split(request.amzHeaders().getOrDefault(header.getKey(), ""), ',')) {
                int equals = grantee.indexOf('=');
                add(
                        grants,
                        grantee.substring(0, Math.max(0, equals)).strip().toLowerCase(Locale.ROOT),
                        grantee.substring(equals + 1).replace("\"", "").strip(),
                        header.getValue());
            }
        }
        return new Acl(grants);
    }

    private static String cannedName(S3Request request) {
        return request.amzHeaders().getOrDefault(CANNED, "");
    }

    private static boolean hasGrants(S3Request request) {
        for (Map.Entry<String, Permission> header : GRANT_HEADERS) {
            if (request.amz(header.getKey()) != null) {
                return true;
            }
        }
        return false;
    }

    private static Acl canned(String name) {
        return switch (name) {
            case "public-read" -> toGroup(Acl.ALL_USERS, Permission.READ);
            case "public-read-write" -> toGroup(Acl.ALL_USERS, Permission.READ, Permission.WRITE);
            case "authenticated-read" -> toGroup(Acl.AUTHENTICATED_USERS, Permission.READ);
            case "log-delivery-write" -> toGroup(Acl.LOG_DELIVERY, Permission.WRITE, Permission.READ_ACP);
            default -> {
                if (!PRIVATE_NAMES.contains(name)) {
                    throw S3Error.InvalidArgument.because(name + " is not a canned ACL.");
                }
                yield Acl.PRIVATE;
            }
        };
    }

    private static Acl toGroup(String group, Permission... permissions) {
        List<Grant> grants = new ArrayList<>();
        for (Permission permission : permissions) {
            grants.add(new Grant(group, "", permission));
        }
        grants.add(Acl.OWNER_GRANT);
        return new Acl(grants);
    }

    private Acl inDocument(Call call) {
        XmlElement document = call.document("AccessControlPolicy");
        for (XmlElement owner : document.all("Owner")) {
            String id = owner.optional("ID");
            if (id != null && !id.strip().equals(Acl.OWNER)) {
                throw S3Error.AccessDenied.because("Access Denied: the owner is " + Acl.OWNER + ", and cannot change.");
            }
        }
        List<Grant> grants = new ArrayList<>();
        for (XmlElement grant :
                only(document.all("AccessControlList"), "AccessControlList").children()) {
            XmlElement grantee = only(
                    only(grant.all("Grantee"), "Grantee").children().stream()
                            .filter(field -> TYPES.containsKey(field.name()))
                            .toList(),
                    "ID, URI or EmailAddress");
            add(grants, TYPES.getOrDefault(grantee.name(), ""), grantee.text().strip(), permission(grant));
        }
        return new Acl(grants);
    }

    private static Permission permission(XmlElement grant) {
        String name = only(grant.all("Permission"), "Permission").text().strip();
        try {
            return Permission.valueOf(name);
        } catch (IllegalArgumentException e) {
            throw malformed(name + " is not a permission");
        }
    }

    private static XmlElement only(List<XmlElement> found, String what) {
        if (found.size() != 1) {
            throw malformed("expected one " + what);
        }
        return found.getFirst();
    }

    private void add(List<Grant> grants, String type, String grantee, Permission permission) {
        if (grants.size() == MAX_GRANTS) {
            throw malformed("it has more than " + MAX_GRANTS + " grants");
        }
        String name = switch (type) {
            case "id" -> grantee.equals(Acl.OWNER) ? Acl.OWNER : identities.nameOf(grantee);
            case "uri" -> GROUPS.contains(grantee) ? "" : null;
            case "emailaddress" ->
                throw S3Error.UnresolvableGrantByEmailAddress.because("Users have no email address: give an ID.");
            default -> null;
        };
        if (name == null) {
            throw S3Error.InvalidArgument.because("The grantee " + grantee + " is not a user's ID or a group's URI.");
        }
        grants.add(new Grant(grantee, name, permission));
    }

    private static S3Exception malformed(String why) {
        return S3Error.MalformedACLError.because("The ACL you provided is not valid: " + why + ".");
    }
}
