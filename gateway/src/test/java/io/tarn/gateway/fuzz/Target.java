package io.tarn.gateway.fuzz;

import io.tarn.cluster.StoreException;
import io.tarn.gateway.policy.Policy;
import io.tarn.gateway.protocol.S3Exception;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A parser to fuzz, and inputs that it accepts. In an input each character stands for one byte. */
@SuppressWarnings("ImmutableEnumChecker")
enum Target {
    SIGNATURE(Signed::authenticate, Signed::heads),
    CHUNKED(Signed::decode, Signed::chunkedBodies),
    XML(Documents::parse, Documents::bodies),
    DOCUMENTS(Documents::send, Documents::requests),
    POLICY(Policies::evaluate, Policies::seeds),
    FORM(Uploads::readForm, Uploads::forms),
    FORM_POLICY(Uploads::checkPolicy, Uploads::policies),
    TAR(Uploads::scanTar, Uploads::tars);

    private final Consumer<String> parser;
    private final Supplier<List<String>> seeds;

    Target(Consumer<String> parser, Supplier<List<String>> seeds) {
        this.parser = parser;
        this.seeds = seeds;
    }

    List<String> seeds() {
        return seeds.get();
    }

    /** False for the parser's own refusal. Whatever it throws is a finding. */
    boolean accepts(String input) {
        try {
            parser.accept(input);
            return true;
        } catch (S3Exception refusal) {
            if (refusal.error().status() == 500) {
                throw refusal;
            }
        } catch (Policy.Malformed refusal) {
            if (this != POLICY) {
                throw refusal;
            }
        } catch (StoreException refusal) {
            if (this != TAR || refusal.reason() != StoreException.Reason.INVALID_ARGUMENT) {
                throw refusal;
            }
        }
        return false;
    }
}
