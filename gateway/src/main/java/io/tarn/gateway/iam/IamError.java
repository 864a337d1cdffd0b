package io.tarn.gateway.iam;

/** The errors that IAM and STS have and S3 has not. Each constant is spelled as it is sent. */
enum IamError {
    DeleteConflict(409),
    EntityAlreadyExists(409),
    ExpiredTokenException(400),
    IDPCommunicationError(400),
    InvalidIdentityToken(400),
    InvalidInput(400),
    LimitExceeded(409),
    MalformedPolicyDocument(400),
    MissingAction(400),
    MissingAuthenticationToken(403),
    NoSuchEntity(404),
    PackedPolicyTooLarge(400),
    ValidationError(400);

    final int status;

    IamError(int status) {
        this.status = status;
    }

    Refusal because(String message) {
        return new Refusal(this, message);
    }

    /** An answer rather than a fault, so it has no stack trace. */
    static final class Refusal extends RuntimeException {
        private static final long serialVersionUID = 1;

        final IamError error;
        final String reason;

        private Refusal(IamError error, String reason) {
            super(error + ": " + reason, null, false, false);
            this.error = error;
            this.reason = reason;
        }
    }
}
