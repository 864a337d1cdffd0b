package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.XmlWriter;

/** The one account, which owns every bucket and object. */
final class Owner {
    private static final String NAME = "tarn";

    private Owner() {}

    static XmlWriter write(XmlWriter xml, String element) {
        return writeFields(xml.start(element)).end();
    }

    static XmlWriter writeFields(XmlWriter xml) {
        return xml.add("ID", NAME).add("DisplayName", NAME);
    }
}
