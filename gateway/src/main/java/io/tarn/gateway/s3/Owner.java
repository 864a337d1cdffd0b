package io.tarn.gateway.s3;

import io.tarn.gateway.access.Acl;
import io.tarn.gateway.protocol.XmlWriter;

/** The one account, which owns every bucket and object. */
final class Owner {
    private Owner() {}

    static XmlWriter write(XmlWriter xml, String element) {
        return xml.start(element)
                .add("ID", Acl.OWNER)
                .add("DisplayName", Acl.OWNER)
                .end();
    }
}
