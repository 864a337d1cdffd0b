package io.tarn.gateway.s3;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.gateway.browser.CorsRule;
import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.Text;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.Names;
import io.tarn.objects.ObjectStore;
import java.util.List;
import java.util.Objects;

/** A bucket's CORS rules, and the headers that they add to replies. */
final class CorsOperations {
    private static final String ROOT = "CORSConfiguration";
    private static final String ASKED_METHOD = "access-control-request-method";
    private static final String ASKED_HEADERS = "access-control-request-headers";
    // Far above what any page sends. Each is compared with every pattern, for a caller who has not signed.
    private static final int MAX_ASKED_HEADERS = 100;

    private final ObjectStore store;
    private final XmlSetting<List<CorsRule>> setting = new XmlSetting<>("cors", ROOT, CorsRule::allOf);

    CorsOperations(ObjectStore store) {
        this.store = store;
    }

    void getBucketCors(Call call) {
        List<CorsRule> rules = setting.of(store, call.bucket());
        if (rules == null) {
            throw S3Error.NoSuchCORSConfiguration.because("The CORS configuration does not exist.");
        }
        XmlWriter xml = new XmlWriter(ROOT);
        rules.forEach(rule -> rule.writeTo(xml));
        call.reply(xml);
    }

    void putBucketCors(Call call) {
        setting.put(store, call);
    }

    void deleteBucketCors(Call call) {
        setting.delete(store, call);
    }

    void preflight(Call call) {
        S3Request request = call.request();
        String origin = request.header("origin");
        String method = request.header(ASKED_METHOD);
        List<String> headers = Text.split(Objects.requireNonNullElse(request.header(ASKED_HEADERS), ""), ',');
        if (origin == null || method == null || headers.size() > MAX_ASKED_HEADERS) {
            throw S3Error.BadRequest.because(
                    "A preflight has Origin and Access-Control-Request-Method, and asks for at most 100 headers.");
        }
        if (!grant(rulesOf(call.bucket()), origin, method, headers, call.exchange())) {
            throw S3Error.AccessForbidden.because(
                    "CORSResponse: no CORS rule of the bucket allows this origin, method and headers.");
        }
        call.exchange().reply(200);
    }

    /** Runs before every S3 request, and again before its error is sent. */
    void addHeaders(S3Request request, Exchange exchange) {
        String origin = request.header("origin");
        if (origin == null || request.bucket().isEmpty() || request.method().equals("OPTIONS")) {
            return;
        }
        String method = Objects.requireNonNullElse(request.header(ASKED_METHOD), request.method());
        try {
            grant(rulesOf(request.bucket()), origin, method, List.of(), exchange);
        } catch (StoreException _) {
            // The request meets the same failure, and reports it.
        }
    }

    /** A missing bucket looks like one without rules, and a missing snapshot like one that exists. */
    private List<CorsRule> rulesOf(String bucket) {
        try {
            return Objects.requireNonNullElse(setting.of(store, Names.bucketOf(bucket)), List.of());
        } catch (StoreException e) {
            if (e.reason() != Reason.NO_SUCH_BUCKET) {
                throw e;
            }
            return List.of();
        }
    }

    private static boolean grant(
            List<CorsRule> rules, String origin, String method, List<String> headers, Exchange exchange) {
        if (!rules.isEmpty()) {
            exchange.header("Vary", "Origin, Access-Control-Request-Headers, Access-Control-Request-Method");
        }
        for (CorsRule rule : rules) {
            if (rule.allows(origin, method, headers)) {
                rule.grant(origin, headers, exchange);
                return true;
            }
        }
        return false;
    }
}
