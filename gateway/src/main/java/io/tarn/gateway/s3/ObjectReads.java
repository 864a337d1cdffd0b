package io.tarn.gateway.s3;

import io.tarn.gateway.http.HttpDates;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.Text;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.Keys;
import io.tarn.metadata.Located;
import io.tarn.metadata.proto.Part;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.Chunk;
import io.tarn.objects.ObjectReader;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.crypto.CustomerKey;
import io.tarn.objects.crypto.DataKey;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reading an object, or what is known about it. */
record ObjectReads(ObjectStore store) {
    private static final String ATTRIBUTES = "x-amz-object-attributes";
    private static final String MAX_PARTS = "x-amz-max-parts";
    private static final String PART_MARKER = "x-amz-part-number-marker";

    void getObject(Call call) {
        CustomerKey key = Sse.keyToRead(call);
        Selection[] chosen = new Selection[1];
        try (ObjectReader reader = Target.of(store, call).read(call.readPath().with(key), found -> {
            chosen[0] = Selection.of(store, call, key, found);
            return chosen[0].rangeInObject();
        })) {
            chosen[0].beginReply(store, call);
            // The head goes out with the first chunk, so an object that cannot be read at all gets a proper error.
            Chunk chunk = next(reader, call);
            call.reportCache(reader.cacheSource());
            if (chunk == null) {
                call.exchange().reply(chosen[0].status());
            }
            for (; chunk != null; chunk = next(reader, call)) {
                call.exchange().write(chunk.bytes(), chunk::close);
            }
        }
    }

    private static @Nullable Chunk next(ObjectReader reader, Call call) {
        call.exchange().awaitTurnToSend(reader.remaining());
        return reader.next();
    }

    void headObject(Call call) {
        CustomerKey key = Sse.keyToRead(call);
        Selection selection = Target.of(store, call).locate(found -> Selection.of(store, call, key, found));
        selection.beginReply(store, call);
        call.exchange().reply(selection.status());
    }

    void getObjectAttributes(Call call) {
        Set<String> wanted =
                new LinkedHashSet<>(Text.split(call.request().amzHeaders().getOrDefault(ATTRIBUTES, ""), ','));
        if (wanted.isEmpty()) {
            throw S3Error.InvalidRequest.because("The " + ATTRIBUTES + " header must name at least one attribute.");
        }
        call.reply(Target.of(store, call).locate(found -> attributes(call, wanted, found)));
    }

    private XmlWriter attributes(Call call, Set<String> wanted, Located found) {
        DataKey key = Sse.verify(store, found.object().getEncryption(), Sse.keyToRead(call));
        StoredObject object = Sse.reveal(key, found.object());
        call.exchange().header("Last-Modified", HttpDates.format(object.getModifiedSeconds()));
        Target.sendVersion(call, Target.VERSION_HEADER, found.bucket(), object);
        XmlWriter xml = new XmlWriter("GetObjectAttributesResponse");
        for (String attribute : wanted) {
            switch (attribute) {
                case "ETag" -> xml.add(attribute, Keys.etag(object));
                case "Checksum" ->
                    Checksums.write(object.getChecksum(), xml.start(attribute))
                            .add("ChecksumType", Checksums.type(object.getChecksum()))
                            .end();
                case "ObjectParts" -> writeParts(call, key, found.parts(), xml);
                case "StorageClass" ->
                    xml.add(attribute, object.getStorageClass().name());
                case "ObjectSize" -> xml.add(attribute, object.getSize());
                default -> throw S3Error.InvalidArgument.because(attribute + " is not an attribute of an object.");
            }
        }
        return xml;
    }

    private static void writeParts(Call call, @Nullable DataKey key, List<Part> parts, XmlWriter xml) {
        if (parts.isEmpty()) {
            return;
        }
        int limit = Call.pageSize(MAX_PARTS, call.request().amz(MAX_PARTS));
        int marker = Call.count(PART_MARKER, call.request().amz(PART_MARKER), 0);
        int end = Math.min(parts.size(), Math.min(marker, parts.size()) + limit);
        xml.start("ObjectParts")
                .add("PartsCount", parts.size())
                .add("PartNumberMarker", marker)
                .add("NextPartNumberMarker", end)
                .add("MaxParts", limit)
                .add("IsTruncated", end < parts.size());
        for (int i = marker; i < end; i++) {
            xml.start("Part").add("PartNumber", i + 1L).add("Size", parts.get(i).getSize());
            Checksums.write(Sse.reveal(key, parts.get(i).getChecksum()), xml).end();
        }
        xml.end();
    }
}
