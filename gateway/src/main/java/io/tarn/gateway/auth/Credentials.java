package io.tarn.gateway.auth;

/** An access key and its secret. */
public record Credentials(String accessKey, String secretKey) {
    public Credentials {
        // These characters delimit the access key in an Authorization header.
        if (accessKey.isEmpty() || accessKey.chars().anyMatch(c -> c <= ' ' || c > '~' || c == '/' || c == ',')) {
            throw new IllegalArgumentException("an access key must be printable ASCII without spaces, '/' or ','");
        }
        if (secretKey.isEmpty()) {
            throw new IllegalArgumentException("a secret key must not be empty");
        }
    }

    /** Leaves the secret out, so that it cannot reach a log. */
    @Override
    public String toString() {
        return "Credentials[" + accessKey + "]";
    }
}
