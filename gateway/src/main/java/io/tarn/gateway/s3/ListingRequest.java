package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.UriCodec;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.Listing;

/** What listings of objects, versions and uploads have in common, in the request and in the reply. */
record ListingRequest(Listing.Query query, boolean urlEncoded) {
    static ListingRequest of(Call call, String limitParameter, String after) {
        String encoding = call.parameter("encoding-type");
        if (!encoding.isEmpty() && !encoding.equals("url")) {
            throw S3Error.InvalidArgument.because("The only encoding-type is url.");
        }
        int limit = Call.pageSize(limitParameter, call.parameter(limitParameter));
        return new ListingRequest(
                new Listing.Query(call.parameter("prefix"), call.parameter("delimiter"), after, limit),
                !encoding.isEmpty());
    }

    /** A key, or part of one, as the client asked to see it. */
    String show(String key) {
        return urlEncoded ? UriCodec.encodePath(key) : key;
    }

    XmlWriter writeSummary(XmlWriter xml, String limitElement, Listing<?> page) {
        return xml.add("Prefix", show(query.prefix()))
                .add("Delimiter", query.delimiter().isEmpty() ? null : show(query.delimiter()))
                .add(limitElement, query.limit())
                .add("EncodingType", urlEncoded ? "url" : null)
                .add("IsTruncated", page.truncated());
    }

    XmlWriter writeCommonPrefixes(XmlWriter xml, Listing<?> page) {
        for (String prefix : page.commonPrefixes()) {
            xml.start("CommonPrefixes").add("Prefix", show(prefix)).end();
        }
        return xml;
    }
}
