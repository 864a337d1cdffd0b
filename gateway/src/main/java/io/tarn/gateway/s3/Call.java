package io.tarn.gateway.s3;

import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.payload.ChecksumAlgorithm;
import io.tarn.gateway.payload.HeapBudget;
import io.tarn.gateway.payload.Payload;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.Text;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.proto.Condition;
import io.tarn.metadata.proto.UploadName;
import io.tarn.objects.ReadPath;
import org.jspecify.annotations.Nullable;

/** An authenticated request, with the arguments that several operations read in the same way. */
record Call(S3Request request, Caller caller, Exchange exchange, ReadPath readPath, HeapBudget.Share heap) {
    static final int MAX_PARTS = 10_000;
    private static final int MAX_PAGE_SIZE = 1000;

    String bucket() {
        return request.bucket();
    }

    String key() {
        return request.key();
    }

    /** A query parameter, which is empty if it is absent. */
    String parameter(String name) {
        return request.query().getOrDefault(name, "");
    }

    UploadName uploadName() {
        return UploadName.newBuilder()
                .setBucket(bucket())
                .setKey(key())
                .setId(parameter("uploadId"))
                .build();
    }

    int partNumber() {
        long number = Text.number(parameter("partNumber"));
        if (number < 1 || number > MAX_PARTS) {
            throw S3Error.InvalidArgument.because("Part number must be an integer between 1 and 10000, inclusive.");
        }
        return (int) number;
    }

    /** A whole number that is not negative. */
    static int count(String name, @Nullable String value, int ifAbsent) {
        long count = value == null || value.isEmpty() ? ifAbsent : Text.number(value);
        if (count < 0 || count > Integer.MAX_VALUE) {
            throw S3Error.InvalidArgument.because(name + " must be an integer between 0 and 2147483647.");
        }
        return (int) count;
    }

    static int pageSize(String name, @Nullable String value) {
        return Math.min(count(name, value, MAX_PAGE_SIZE), MAX_PAGE_SIZE);
    }

    Condition writeCondition() {
        String ifNoneMatch = request.header("if-none-match");
        if (ifNoneMatch != null && !ifNoneMatch.equals("*")) {
            throw S3Exception.notImplemented("If-None-Match on a write, except with the value *");
        }
        return Condition.newBuilder()
                .setAbsent(ifNoneMatch != null)
                .addAllEtags(ETags.parseList(request.header("if-match")))
                .build();
    }

    Payload payload() {
        return new Payload(request, caller, exchange::read, ChecksumAlgorithm.inHeaders(request));
    }

    /** Every key that a request's body asks to read passes through here. Only root exists, and it may read any. */
    void checkMayRead(String key) {
        KeyRules.check(key);
    }

    /** Says, on the cache endpoint, where the reply's bytes come from. */
    void reportCache(boolean hit) {
        if (readPath.isCached()) {
            exchange.header("x-tarn-cache", hit ? "hit" : "miss");
        }
    }

    void reply(XmlWriter document) {
        document.send(exchange, 200);
    }
}
