package io.tarn.gateway.iam;

import java.util.Set;
import java.util.function.Consumer;

/** One row of the API: what it takes, who may call it, and what it does. */
record Action(Service service, String name, Set<String> parameters, Consumer<Call> authorise, Consumer<Call> handler) {
    enum Service {
        IAM("iam", "2010-05-08"),
        STS("sts", "2011-06-15");

        final String word;
        final String version;

        Service(String word, String version) {
            this.word = word;
            this.version = version;
        }

        String namespace() {
            return " xmlns=\"https://" + word + ".amazonaws.com/doc/" + version + "/\"";
        }
    }

    /** As policies name it. */
    String permission() {
        return service.word + ":" + name;
    }

    boolean changesIdentities() {
        return service == Service.IAM && !name.startsWith("Get") && !name.startsWith("List");
    }
}
