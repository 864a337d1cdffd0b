package io.tarn.gateway.iam;

import static io.tarn.gateway.iam.Action.Service.IAM;
import static io.tarn.gateway.iam.Action.Service.STS;
import static io.tarn.gateway.iam.Kind.GROUP;
import static io.tarn.gateway.iam.Kind.POLICY;
import static io.tarn.gateway.iam.Kind.PROVIDER;
import static io.tarn.gateway.iam.Kind.ROLE;
import static io.tarn.gateway.iam.Kind.USER;

import io.tarn.gateway.proto.Entity;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.Text;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;

/** The table of IAM and STS actions. A row cannot be written without the resource that it is authorised on. */
final class Actions {
    private static final String PAGED = "Marker MaxItems";
    private static final String SESSION = "RoleArn RoleSessionName DurationSeconds Policy PolicyArns";

    private final Map<String, Action> byName = new TreeMap<>();

    Actions() {
        Kind.HOLDERS.forEach(this::addHolder);
        List.of(USER, ROLE, POLICY, PROVIDER).forEach(this::addTags);
        addUsersAndGroups();
        addRoles();
        addPolicies();
        addProviders();
        add(STS, "GetCallerIdentity", "", Call::requireSignature, Sessions::describeCaller);
        add(STS, "AssumeRole", SESSION + " ExternalId", Sessions::authorise, Sessions::begin);
        add(STS, "AssumeRoleWithWebIdentity", SESSION + " WebIdentityToken", Sessions::authorise, Sessions::begin);
    }

    Collection<Action> all() {
        return byName.values();
    }

    Action named(String name) {
        Action action = byName.get(name);
        if (action == null) {
            throw S3Exception.notImplemented("the action " + Parameters.shown(name));
        }
        return action;
    }

    private void addHolder(Kind kind) {
        String noun = kind.noun;
        onAll(kind, "List" + noun + "s", "PathPrefix " + PAGED, call -> Entities.list(call, kind));
        on(kind, "Delete" + noun, "", Entities::delete);
        on(kind, "Put" + noun + "Policy", "PolicyName PolicyDocument", Grants::putInline);
        on(kind, "Get" + noun + "Policy", "PolicyName", Grants::getInline);
        on(kind, "Delete" + noun + "Policy", "PolicyName", Grants::deleteInline);
        on(kind, "List" + noun + "Policies", PAGED, Grants::listInline);
        on(kind, "Attach" + noun + "Policy", "PolicyArn", Grants::attach);
        on(kind, "Detach" + noun + "Policy", "PolicyArn", Grants::detach);
        on(kind, "ListAttached" + noun + "Policies", "PathPrefix " + PAGED, Grants::listAttached);
    }

    private void addTags(Kind kind) {
        on(kind, "Tag" + kind.noun, "Tags", Tags::tag);
        on(kind, "Untag" + kind.noun, "TagKeys", Tags::untag);
        on(kind, "List" + kind.noun + "Tags", PAGED, Tags::list);
    }

    private void addUsersAndGroups() {
        onNew(USER, "UserName Path Tags", Entities::draft);
        onNew(GROUP, "GroupName Path", Entities::draft);
        on(USER, "UpdateUser", "NewUserName NewPath", Entities::rename);
        on(GROUP, "UpdateGroup", "NewGroupName NewPath", Entities::rename);
        add(IAM, "GetUser", "UserName", Entities::authoriseGetUser, Entities::getUser);
        on(GROUP, "GetGroup", PAGED, Groups::get);
        on(GROUP, "AddUserToGroup", "UserName", Groups::addUser);
        on(GROUP, "RemoveUserFromGroup", "UserName", Groups::removeUser);
        on(USER, "ListGroupsForUser", PAGED, Groups::listForUser);
        onOwnKeys("CreateAccessKey", "", AccessKeys::create);
        onOwnKeys("ListAccessKeys", PAGED, AccessKeys::list);
        onOwnKeys("UpdateAccessKey", "AccessKeyId Status", AccessKeys::update);
        onOwnKeys("DeleteAccessKey", "AccessKeyId", AccessKeys::delete);

        // Terraform asks for these before it destroys a user or a role. Nothing can make one, so there are none.
        listsNone(USER, "ListMFADevices", "MFADevices");
        listsNone(USER, "ListSSHPublicKeys", "SSHPublicKeys");
        listsNone(USER, "ListSigningCertificates", "Certificates");
        listsNone(USER, "ListServiceSpecificCredentials", "ServiceSpecificCredentials");
        listsNone(ROLE, "ListInstanceProfilesForRole", "InstanceProfiles");
        onAll(USER, "ListVirtualMFADevices", "AssignmentStatus " + PAGED, call -> call.emptyPage("VirtualMFADevices"));
        on(USER, "DeleteLoginProfile", "", (_, _, user) -> {
            throw IamError.NoSuchEntity.because("The user " + user.getName() + " has no login profile.");
        });
    }

    private void addRoles() {
        onNew(ROLE, "RoleName Path Tags AssumeRolePolicyDocument Description MaxSessionDuration", Roles::draft);
        on(ROLE, "GetRole", "", Entities::get);
        on(ROLE, "UpdateRole", "Description MaxSessionDuration", Roles::update);
        on(ROLE, "UpdateRoleDescription", "Description", Roles::updateDescription);
        on(ROLE, "UpdateAssumeRolePolicy", "PolicyDocument", Roles::updateTrust);
    }

    private void addPolicies() {
        String filters = "PathPrefix PolicyUsageFilter " + PAGED;
        onNew(POLICY, "PolicyName Path Tags PolicyDocument Description", ManagedPolicies::draft);
        on(POLICY, "GetPolicy", "", Entities::get);
        on(POLICY, "DeletePolicy", "", Entities::delete);
        onAll(POLICY, "ListPolicies", "Scope OnlyAttached " + filters, ManagedPolicies::list);
        on(POLICY, "ListEntitiesForPolicy", "EntityFilter " + filters, ManagedPolicies::listHolders);
        on(POLICY, "CreatePolicyVersion", "PolicyDocument SetAsDefault", ManagedPolicies::createVersion);
        on(POLICY, "GetPolicyVersion", "VersionId", ManagedPolicies::getVersion);
        on(POLICY, "DeletePolicyVersion", "VersionId", ManagedPolicies::deleteVersion);
        on(POLICY, "SetDefaultPolicyVersion", "VersionId", ManagedPolicies::setDefaultVersion);
        on(POLICY, "ListPolicyVersions", PAGED, ManagedPolicies::listVersions);
    }

    private void addProviders() {
        String noun = PROVIDER.noun;
        onNew(PROVIDER, "Url ClientIDList ThumbprintList Tags", Providers::draft);
        on(PROVIDER, "Get" + noun, "", Providers::get);
        on(PROVIDER, "Delete" + noun, "", Entities::delete);
        onAll(PROVIDER, "List" + noun + "s", "", Providers::list);
        on(PROVIDER, "AddClientIDTo" + noun, "ClientID", Providers::addClient);
        on(PROVIDER, "RemoveClientIDFrom" + noun, "ClientID", Providers::removeClient);
        on(PROVIDER, "Update" + noun + "Thumbprint", "ThumbprintList", Providers::updateThumbprints);
    }

    /** Acts on the record that the request names. */
    private interface Handler {
        void handle(Call call, Kind kind, Entity subject);
    }

    private void on(Kind kind, String name, String parameters, Handler handler) {
        on(kind, name, parameters, call -> call.parameters.text(kind.parameter()), handler);
    }

    private void onOwnKeys(String name, String parameters, Handler handler) {
        on(USER, name, parameters, Call::userName, handler);
    }

    private void on(Kind kind, String name, String parameters, Function<Call, String> which, Handler handler) {
        add(
                IAM,
                name,
                kind.parameter() + " " + parameters,
                call -> call.requireOn(kind, which.apply(call)),
                call -> handler.handle(call, kind, call.subject(kind, which.apply(call))));
    }

    private void onNew(Kind kind, String parameters, BiFunction<Call, Kind, Entity.Builder> draft) {
        add(
                IAM,
                "Create" + kind.noun,
                parameters,
                call -> Entities.authoriseCreate(call, kind),
                call -> Entities.create(call, kind, draft.apply(call, kind)));
    }

    private void onAll(Kind kind, String name, String parameters, Consumer<Call> handler) {
        add(IAM, name, parameters, call -> call.require(kind.arn(call.pathPrefix(), ""), Map.of()), handler);
    }

    private void listsNone(Kind kind, String name, String element) {
        on(kind, name, PAGED, (call, _, _) -> call.emptyPage(element));
    }

    private void add(
            Action.Service service, String name, String parameters, Consumer<Call> authorise, Consumer<Call> handler) {
        byName.put(name, new Action(service, name, Set.copyOf(Text.split(parameters, ' ')), authorise, handler));
    }
}
