package io.tarn.gateway.policy;

import io.tarn.gateway.protocol.Text;
import java.math.BigInteger;
import java.net.InetAddress;

/** An IPv4 or IPv6 network in CIDR notation, or one address. No name is ever looked up. */
record AddressRange(BigInteger address, int addressBits, int prefixBits) {
    /** Throws IllegalArgumentException for anything else. */
    static AddressRange parse(String text) {
        int slash = text.indexOf('/');
        String host = slash < 0 ? text : text.substring(0, slash);
        byte[] address = InetAddress.ofLiteral(host).getAddress();
        int bits = address.length * Byte.SIZE;
        long prefixBits = slash < 0 ? bits : Text.number(text.substring(slash + 1));
        // Java would read 10.1 as 10.0.0.1.
        if (prefixBits < 0
                || prefixBits > bits
                || (!host.contains(":") && Text.split(host, '.').size() != 4)) {
            throw new IllegalArgumentException(text);
        }
        return new AddressRange(new BigInteger(1, address), bits, (int) prefixBits);
    }

    boolean contains(AddressRange host) {
        return addressBits == host.addressBits && address.xor(host.address).bitLength() <= addressBits - prefixBits;
    }

    /** Wider than /8, or /32 in IPv6: AWS takes that for the public. */
    boolean isVast() {
        return prefixBits < addressBits / 4;
    }
}
