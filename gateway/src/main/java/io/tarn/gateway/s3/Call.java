package io.tarn.gateway.s3;

import com.google.protobuf.ByteString;
import io.tarn.gateway.access.BucketRules;
import io.tarn.gateway.access.Guard;
import io.tarn.gateway.access.Need;
import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.payload.ChecksumAlgorithm;
import io.tarn.gateway.payload.HeapBudget;
import io.tarn.gateway.payload.Payload;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.Text;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.proto.Condition;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.UploadName;
import io.tarn.objects.ReadPath;
import io.tarn.objects.qos.Ticket;
import io.vertx.core.http.HttpHeaders;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An authenticated request, with the arguments that several operations read in the same way. */
final class Call {
    static final int MAX_PARTS = 10_000;
    private static final int MAX_PAGE_SIZE = 1000;

    private final S3Api api;
    private final Operation operation;
    private final S3Request request;
    private final Guard guard;
    private final Exchange exchange;
    private final ReadPath readPath;
    private final HeapBudget.Share heap;
    private final Permissions permissions;
    private ByteString accessOfNewObject = ByteString.EMPTY;
    private byte @Nullable [] body;
    private @Nullable Ticket ticket;

    Call(S3Api api, S3Request request, Caller caller, Exchange exchange, ReadPath readPath, HeapBudget.Share heap) {
        this.api = api;
        this.operation = Operation.of(request);
        this.request = request;
        this.exchange = exchange;
        this.readPath = readPath;
        this.heap = heap;
        this.guard = api.authorizer().guard(caller, request, exchange).with(new OperationFacts(this, List.of()));
        this.permissions = new Permissions(api.namespace(), this);
    }

    Operation operation() {
        return operation;
    }

    Guard guard() {
        return guard;
    }

    Permissions permissions() {
        return permissions;
    }

    /** Those of the request's bucket, which must exist. */
    BucketRules rules() {
        api.namespace().buckets().get(bucket());
        return guard.rulesOf(bucket());
    }

    /** Whether a secret in the request stayed off the network. */
    boolean isConfidential() {
        return exchange.tlsVersion() != null
                || InetAddress.ofLiteral(exchange.peerAddress()).isLoopbackAddress();
    }

    S3Request request() {
        return request;
    }

    Caller caller() {
        return guard.caller();
    }

    Exchange exchange() {
        return exchange;
    }

    /** Waits until the scheduler lets the request start. Only for one that has been authorised. */
    void schedule() {
        String identity = caller().identity().principalId();
        ticket = api.qos().ticket(bucket(), identity, exchange.arrivedNanos(), exchange::checkClient);
        exchange.paceBy(ticket);
        ticket.begin(bodyBytes());
        // What had to be read to authorise it.
        ticket.received(Math.toIntExact(exchange.receivedBytes()));
    }

    Ticket ticket() {
        return Objects.requireNonNull(ticket, "not yet scheduled");
    }

    /** As far as the headers tell. A form's are not those of the request that it stands for. */
    private long bodyBytes() {
        String length = exchange.headers().get(HttpHeaders.CONTENT_LENGTH);
        if (length == null) {
            return exchange.headers().contains(HttpHeaders.TRANSFER_ENCODING) ? Long.MAX_VALUE : 0;
        }
        return Math.max(0, Text.number(length));
    }

    ReadPath readPath() {
        return readPath;
    }

    HeapBudget.Share heap() {
        return heap;
    }

    /** The whole body, checked. It is read once, since a policy's condition may have needed it already. */
    byte[] body() {
        if (body == null) {
            body = payload().readDocument(heap);
            if (operation == Operation.PutBucketPolicy) {
                exchange.event().policy(body);
            } else {
                exchange.event().document(body);
            }
        }
        return body;
    }

    XmlElement document(String root) {
        return XmlElement.parse(body(), root);
    }

    /** For what only a handler knows. A version that is named turns the action into its variant for versions. */
    void require(String action, String bucket, String key, @Nullable String version) {
        guard.require(Need.object(action, bucket, key, version));
    }

    boolean may(String action, String bucket, String key, @Nullable String version) {
        return guard.may(Need.object(action, bucket, key, version));
    }

    /** Refuses unless the caller's right holds for the very object that was found: the target, or a copy's source. */
    StoredObject confirm(StoredObject found) {
        permissions.confirm(found);
        return found;
    }

    /** A form's upload as an authorised PutObject by its signer, with the form's fields as headers. */
    Call asPutObject(Caller signer, String key, Map<String, String> headers) {
        return api.admit(new Call(api, request.asPut(key, headers), signer, exchange, readPath, heap));
    }

    /** The ACL to store with the object or upload that this request makes. */
    ByteString accessOfNewObject() {
        return accessOfNewObject;
    }

    void setAccessOfNewObject(ByteString access) {
        accessOfNewObject = access;
    }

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
        return new Payload(request, caller(), exchange::read, ChecksumAlgorithm.inHeaders(request));
    }

    /** Says, on the cache endpoint, where the reply's bytes come from. */
    void reportCache(String source) {
        if (readPath.isCached()) {
            exchange.header("x-tarn-cache", source);
        }
    }

    void reply(XmlWriter document) {
        document.send(exchange, 200);
    }
}
