package io.tarn.gateway.policy;

import java.util.List;

/** The names by which a Principal element can mean a caller. Each has the form {@code TYPE:NAME}. */
public interface Subject {
    String AWS = "AWS:";
    String CANONICAL = "CanonicalUser:";
    String ANYONE = AWS + "*";

    /** Precedes the unique ID of a user or role. */
    String ID = "Id:";

    List<String> ownNames();

    List<String> accountNames();
}
