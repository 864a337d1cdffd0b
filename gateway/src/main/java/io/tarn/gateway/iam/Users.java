package io.tarn.gateway.iam;

import io.tarn.gateway.access.Guard;
import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.proto.AccessKey;
import io.tarn.gateway.proto.Entity;
import io.tarn.gateway.protocol.S3Error;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Whole users at a stroke. Each call is several IAM actions, all authorised as such, in one transaction. */
public final class Users {
    /** A user, with the names of its groups and of its inline and attached policies. */
    public record Summary(String name, Instant created, int activeKeys, List<String> groups, List<String> policies) {}

    private final Directory directory;
    private final Actions actions = new Actions();

    public Users(Directory directory) {
        this.directory = directory;
    }

    /** The buckets need not exist yet. */
    public Credentials add(Guard guard, String name, Preset preset, List<String> buckets) {
        if (buckets.isEmpty()
                || !buckets.stream()
                        .allMatch(bucket -> bucket.matches("(?!.*--snap-)[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]"))) {
            throw S3Error.InvalidBucketName.because(
                    "Give the name of a bucket, not a pattern or a snapshot. A bucket's snapshots come with it.");
        }
        return change(guard, name, steps -> {
            steps.run("CreateUser");
            for (String bucket : buckets) {
                String policyName = preset.word() + "-" + bucket;
                steps.run("PutUserPolicy", "PolicyName", policyName, "PolicyDocument", preset.policyFor(bucket));
            }
            Call call = steps.authorised("CreateAccessKey");
            return AccessKeys.issue(call, call.subject(Kind.USER, name));
        });
    }

    /** Removes its keys, policies and memberships with it. */
    public Summary remove(Guard guard, String name) {
        return change(guard, name, steps -> {
            Entity user = steps.authorised("DeleteUser").subject(Kind.USER, name);
            user.getKeysList().forEach(key -> steps.run("DeleteAccessKey", "AccessKeyId", key.getId()));
            user.getInlinePoliciesMap().keySet().forEach(each -> steps.run("DeleteUserPolicy", "PolicyName", each));
            user.getAttachedArnsList().forEach(arn -> steps.run("DetachUserPolicy", "PolicyArn", arn));
            user.getGroupsList().forEach(group -> steps.run("RemoveUserFromGroup", "GroupName", group));
            steps.run("DeleteUser");
            return summary(user);
        });
    }

    public List<Summary> list(Guard guard) {
        guard.require("iam:ListUsers", Kind.USER.arn("/", ""));
        List<Entity> users = directory.records().all(Kind.USER).toList();
        for (Entity user : users) {
            Guard withTags = guard.with(Call.conditionKeys(user.getTagsMap()));
            Stream.of("ListAccessKeys", "ListGroupsForUser", "ListUserPolicies", "ListAttachedUserPolicies")
                    .forEach(action -> withTags.require("iam:" + action, user.getArn()));
        }
        return users.stream().map(Users::summary).toList();
    }

    private static Summary summary(Entity user) {
        Stream<String> attached = user.getAttachedArnsList().stream().map(Kind.POLICY::nameIn);
        return new Summary(
                user.getName(),
                Instant.ofEpochSecond(user.getCreatedSeconds()),
                (int) user.getKeysList().stream().filter(AccessKey::getActive).count(),
                user.getGroupsList(),
                Stream.concat(user.getInlinePoliciesMap().keySet().stream(), attached)
                        .sorted()
                        .toList());
    }

    private <T> T change(Guard guard, String name, Function<Steps, T> work) {
        try {
            return directory.change(records -> work.apply(new Steps(guard, name, records)));
        } catch (IamError.Refusal refusal) {
            throw S3Error.InvalidArgument.because(refusal.reason);
        }
    }

    /** Actions on one user. */
    private final class Steps {
        private final Guard guard;
        private final String userName;
        private final Records records;

        Steps(Guard guard, String userName, Records records) {
            this.guard = guard;
            this.userName = userName;
            this.records = records;
        }

        void run(String action, String... namesAndValues) {
            Call call = authorised(action, namesAndValues);
            call.action.handler().accept(call);
        }

        Call authorised(String name, String... namesAndValues) {
            Map<String, String> values = new HashMap<>(Map.of("UserName", userName));
            for (int i = 0; i < namesAndValues.length; i += 2) {
                values.put(namesAndValues[i], namesAndValues[i + 1]);
            }
            Action action = actions.named(name);
            Parameters parameters = new Parameters(values);
            parameters.checkFor(action);
            Call call = new Call(action, parameters, guard, null, records, directory);
            action.authorise().accept(call);
            return call;
        }
    }
}
