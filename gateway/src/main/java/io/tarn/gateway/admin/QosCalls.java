package io.tarn.gateway.admin;

import com.google.protobuf.Descriptors.FieldDescriptor;
import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.auth.Identity;
import io.tarn.gateway.iam.Directory;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.proto.QosPolicy;
import io.tarn.objects.proto.QosPolicy.Kind;
import io.tarn.objects.proto.QosPolicy.Rates;
import io.tarn.objects.qos.Policies;
import io.tarn.objects.qos.Policies.InForce;
import java.time.InstantSource;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Ceilings and floors. A floor costs every other tenant, so the rights are on the whole store. */
final class QosCalls {
    private static final List<Kind> KINDS = List.of(Kind.BUCKET, Kind.USER, Kind.ROLE);
    private static final List<FieldDescriptor> RATES = Rates.getDescriptor().getFields();
    private static final String PER_TIB = "PerTib";

    private final Policies policies;
    private final Directory directory;

    QosCalls(ObjectStore store) {
        policies = store.qos().policies();
        directory = new Directory(store, InstantSource.system());
    }

    List<Route> routes() {
        String[] subjects = KINDS.stream().map(QosCalls::word).toArray(String[]::new);
        Stream<String> rates =
                RATES.stream().map(FieldDescriptor::getJsonName).flatMap(name -> Stream.of(name, name + PER_TIB));
        String[] all = Stream.concat(Stream.of(subjects), rates).toArray(String[]::new);
        return List.of(
                Route.single("set-qos", "tarn:PutQos", this::set, all),
                Route.single("remove-qos", "tarn:DeleteQos", this::remove, subjects),
                Route.streamed("list-qos", "tarn:ListQos", this::list));
    }

    Json set(Json request, Caller caller) {
        Kind kind = kindOf(request);
        String name = request.text(word(kind));
        QosPolicy.Builder policy = QosPolicy.newBuilder()
                .setKind(kind)
                .setName(name)
                .setFixed(rates(request, ""))
                .setPerTib(rates(request, PER_TIB));
        if (kind != Kind.BUCKET) {
            policy.setId(idOf(kind, name));
        }
        return describe(policies.set(policy.build()));
    }

    Json remove(Json request, Caller caller) {
        Kind kind = kindOf(request);
        policies.remove(kind, request.text(word(kind)));
        return new Json().put("kind", word(kind)).put("name", request.text(word(kind)));
    }

    Json list(Json request, JsonLines lines) {
        List<InForce> all = policies.list();
        all.forEach(policy -> lines.send(Json.line("policy").putAll(describe(policy))));
        return new Json().put("policies", all.size());
    }

    private static Kind kindOf(Json request) {
        List<Kind> named =
                KINDS.stream().filter(kind -> request.has(word(kind))).toList();
        if (named.size() != 1) {
            throw S3Error.InvalidArgument.because("A QoS policy is on exactly one of a bucket, a user and a role.");
        }
        return named.getFirst();
    }

    private String idOf(Kind kind, String name) {
        String id = kind == Kind.USER ? directory.idOfUser(name) : directory.idOfRole(name);
        if (id != null) {
            return id;
        }
        return Stream.of(Identity.ROOT, Identity.ANONYMOUS)
                .filter(builtIn -> kind == Kind.USER && builtIn.name().equals(name))
                .findAny()
                .orElseThrow(() -> S3Error.InvalidArgument.because("There is no " + word(kind) + " '" + name + "'."))
                .principalId();
    }

    private static Rates rates(Json request, String suffix) {
        Rates.Builder rates = Rates.newBuilder();
        for (FieldDescriptor field : RATES) {
            String name = field.getJsonName() + suffix;
            if (request.has(name)) {
                if (request.number(name) <= 0) {
                    throw S3Error.InvalidArgument.because("'" + name + "' must be above zero. For none, leave it out.");
                }
                rates.setField(field, request.number(name));
            }
        }
        return rates.build();
    }

    private static Json describe(InForce each) {
        return new Json()
                .put("kind", word(each.policy().getKind()))
                .put("name", each.policy().getName())
                .putAll(describe(each.policy().getFixed(), ""))
                .putAll(describe(each.policy().getPerTib(), PER_TIB))
                .put("effective", describe(each.rates(), ""));
    }

    private static Json describe(Rates rates, String suffix) {
        Json json = new Json();
        rates.getAllFields().forEach((field, value) -> json.put(field.getJsonName() + suffix, value));
        return json;
    }

    private static String word(Kind kind) {
        return kind.name().toLowerCase(Locale.ROOT);
    }
}
