package io.tarn.gateway.auth;

/** How a request was signed, in the words of the keys s3:signatureversion, s3:authType and s3:signatureAge. */
public record Signing(String signatureVersion, String authType, long ageMillis) {
    public static final Signing NONE = new Signing("", "", 0);

    static final String VERSION_2 = "AWS";
    static final String HEADER = "REST-HEADER";
    static final String QUERY = "REST-QUERY-STRING";
    static final String FORM = "POST";
}
