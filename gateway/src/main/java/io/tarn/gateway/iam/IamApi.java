package io.tarn.gateway.iam;

import io.tarn.gateway.auth.Authenticator;
import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.payload.HeapBudget;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import java.time.InstantSource;

/** The IAM and STS query APIs. */
public final class IamApi {
    public IamApi(Directory directory, Authenticator authenticator, InstantSource clock) {}

    /** S3 has no POST to the root, and no parameter named Action. */
    public static boolean owns(S3Request request) {
        return request.bucket().isEmpty()
                && request.key().isEmpty()
                && (request.method().equals("POST") || request.query("Action") != null);
    }

    /** Authenticates the request too, since its signature covers a body that must be read first. */
    public void handle(S3Request request, Exchange exchange, HeapBudget.Share heap, String requestId) {
        throw S3Exception.notImplemented("the IAM and STS APIs");
    }

    public static void refuse(Exchange exchange, S3Exception refusal, String requestId) {
        refusal.toXml("/", requestId).send(exchange, refusal.error().status());
    }
}
