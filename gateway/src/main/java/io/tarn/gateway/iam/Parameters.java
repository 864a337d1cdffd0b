package io.tarn.gateway.iam;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.gateway.audit.Event;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.Text;
import io.tarn.gateway.protocol.UriCodec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The parameters of a query request. No message repeats a value, since one may be a token. */
final class Parameters {
    static final int MAX_NAME_CHARS = 255;

    /** The largest real request has 100 client IDs and 50 tags. */
    private static final int MAX_PARAMETERS = 300;

    private static final Pattern MEMBER = Pattern.compile("\\.member\\.[1-9][0-9]{0,2}");
    /** Those that the audit log shows: no token, no ExternalId, and no Url, which may hold a password. */
    private static final Pattern AUDITED = Pattern.compile(
            "\\w*(Name|Arn|Path|Duration\\w*)|Status|AccessKeyId|VersionId|SetAsDefault|(Tag|ClientID|Thumbprint|PolicyArns).*");

    private static final String NAME = "[\\w+=,.@-]";
    private static final String TAG = "[\\p{L}\\p{Z}\\p{N}_.:/=+@-]";
    private static final String TEXT = "[\\t\\n\\r\\x20-\\x{FFFD}]";
    private static final String NOTHING = "";

    /** What each may hold. {@code []} stands for a member of a list, and an empty list is sent as its bare name. */
    private static final Map<String, Pattern> SHAPES = shapes(
            "UserName NewUserName RoleName", NAME + "{1,64}",
            "GroupName NewGroupName PolicyName", NAME + "{1,128}",
            "RoleSessionName", NAME + "{2,64}",
            "Path NewPath", "/|/[!-~]{1,510}/",
            "PathPrefix", "/[!-~]{0,511}",
            "PolicyArn RoleArn OpenIDConnectProviderArn PolicyArns[].arn", "arn:[!-~]{16,2044}",
            "PolicyDocument AssumeRolePolicyDocument", TEXT + "{1,131072}",
            "Policy", TEXT + "{1,2048}",
            "Description", TEXT + "{0,1000}",
            "Tags[].Key TagKeys[]", TAG + "{1,128}",
            "Tags[].Value", TAG + "{0,256}",
            "Tags TagKeys PolicyArns ClientIDList ThumbprintList", NOTHING,
            "AccessKeyId", "\\w{16,128}",
            "Status", "Active|Inactive",
            "VersionId", "v[1-9][0-9]{0,8}",
            "SetAsDefault OnlyAttached", "true|false",
            "AssignmentStatus", "Assigned|Unassigned|Any",
            "Scope", "All|AWS|Local",
            "EntityFilter", "User|Role|Group",
            "PolicyUsageFilter", "PermissionsPolicy|PermissionsBoundary",
            "Marker", "[ -~]{1,2048}",
            "MaxItems MaxSessionDuration DurationSeconds", "[0-9]{1,9}",
            "Url", "[!-~]{1," + MAX_NAME_CHARS + "}",
            "ClientID ClientIDList[]", "[ -~]{1,255}",
            "ThumbprintList[]", "[0-9A-Fa-f]{40}",
            "ExternalId", "[\\w+=,.@:/-]{2,1224}",
            "WebIdentityToken", "[\\s!-~]{4,20000}");

    private final Map<String, String> values;

    Parameters(Map<String, String> values) {
        this.values = values;
    }

    /** Joins a URL's parameters, less those that sign it, to a form's. */
    static Parameters parse(Map<String, String> query, byte[] form) {
        Map<String, String> values = new HashMap<>(query);
        values.keySet().removeIf(name -> name.startsWith("X-Amz-"));
        String[] pairs = new String(form, ISO_8859_1).split("&", MAX_PARAMETERS + 1);
        if (values.size() + pairs.length > MAX_PARAMETERS) {
            throw IamError.ValidationError.because("A request may have at most " + MAX_PARAMETERS + " parameters.");
        }
        for (String pair : pairs) {
            String[] sides = pair.split("=", 2);
            if (!pair.isEmpty()
                    && values.put(UriCodec.decode(sides[0]), sides.length < 2 ? "" : UriCodec.decode(sides[1]))
                            != null) {
                throw IamError.ValidationError.because("A parameter is given more than once.");
            }
        }
        return new Parameters(values);
    }

    /** Refuses any that the action does not take, or that has the wrong shape. */
    void checkFor(Action action) {
        values.forEach((name, value) -> {
            if (name.equals("Action") || (name.equals("Version") && value.equals(action.service().version))) {
                return;
            }
            String general = MEMBER.matcher(name).replaceFirst("[]");
            Pattern shape = name.contains("[") ? null : SHAPES.get(general);
            if (shape == null || !action.parameters().contains(general.split("\\[", 2)[0])) {
                throw S3Exception.notImplemented(
                        name.equals("Version")
                                ? "any version of this API but " + action.service().version
                                : "the parameter " + shown(name) + " of " + action.name());
            }
            if (!shape.matcher(value).matches()) {
                throw IamError.ValidationError.because(
                        shape.pattern().isEmpty()
                                ? name + " is a list: give " + name + ".member.1 and so on."
                                : name + " must match " + shape + ".");
            }
        });
    }

    /** Call it after {@link #checkFor}. */
    void describeTo(Event event) {
        new TreeMap<>(values).forEach((name, value) -> {
            if (name.equals("Policy") || name.endsWith("PolicyDocument")) {
                event.policy(value.getBytes(UTF_8));
            } else if (AUDITED.matcher(name).matches()) {
                event.detail(name, value);
            }
        });
    }

    /** Something that was sent as a name, if it looks like one. */
    static String shown(String name) {
        return name.matches("[\\w.]{1,64}") ? name : "with that name";
    }

    @Nullable
    String optional(String name) {
        return values.get(name);
    }

    String text(String name, String ifAbsent) {
        return values.getOrDefault(name, ifAbsent);
    }

    String text(String name) {
        String value = values.get(name);
        if (value == null) {
            throw IamError.ValidationError.because("The parameter " + name + " is required.");
        }
        return value;
    }

    boolean flag(String name) {
        return "true".equals(values.get(name));
    }

    int number(String name, int min, int max, int ifAbsent) {
        int number = values.containsKey(name) ? Integer.parseInt(text(name)) : ifAbsent;
        if (number < min || number > max) {
            throw IamError.ValidationError.because(name + " must be from " + min + " to " + max + ".");
        }
        return number;
    }

    /** The members of a list, or with a suffix such as {@code .Key}, one field of each. */
    List<String> list(String name, String suffix) {
        long count = values.keySet().stream()
                .filter(each -> each.startsWith(name + ".member."))
                .map(each -> each.split("\\.", 4)[2])
                .distinct()
                .count();
        return LongStream.rangeClosed(1, count)
                .mapToObj(i -> text(name + ".member." + i + suffix))
                .toList();
    }

    private static Map<String, Pattern> shapes(String... namesThenPattern) {
        Map<String, Pattern> shapes = new HashMap<>();
        for (int i = 0; i < namesThenPattern.length; i += 2) {
            Pattern pattern = Pattern.compile(namesThenPattern[i + 1]);
            Text.split(namesThenPattern[i], ' ').forEach(name -> shapes.put(name, pattern));
        }
        return shapes;
    }
}
