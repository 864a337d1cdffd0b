package io.tarn.gateway.s3;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.http.HttpDates;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.TestGateway;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ListingTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    @Test
    void keysAreInTheOrderOfTheirUtf8Bytes() {
        putAll("%F0%90%80%80", "obj1", "%EE%80%80", "obj/", "obj%2B");
        assertThat(tarn.get("?list-type=2").all("Key"))
                .containsExactly("obj+", "obj/", "obj1", "\ue000", "\ud800\udc00");
    }

    @Test
    void urlEncodingCoversEveryFieldThatHoldsAKey() {
        putAll("a%2Bb%20c/d", "a%2Bc%3De", "a%2Bd");
        RawReply v2 = tarn.get("?list-type=2&encoding-type=url&prefix=a%2B&delimiter=%3D&start-after=a%20");
        assertThat(v2.all("Key")).containsExactly("a%2Bb%20c/d", "a%2Bd");
        assertThat(v2.all("Prefix")).containsExactly("a%2B", "a%2Bc%3D");
        assertThat(List.of(v2.one("Delimiter"), v2.one("StartAfter"), v2.one("EncodingType")))
                .containsExactly("%3D", "a%20", "url");
        RawReply v1 = tarn.get("?encoding-type=url&delimiter=%3D&marker=a%20&max-keys=2");
        assertThat(List.of(v1.one("Marker"), v1.one("NextMarker"))).containsExactly("a%20", "a%2Bc%3D");
    }

    @Test
    void controlCharactersAreWrittenAsReferences() {
        putAll("a%01%0D%3C");
        assertThat(tarn.get("").one("Key")).isEqualTo("a&#1;&#13;&lt;");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/?list-type=2&delimiter=&prefix=",
                "?marker=&delimiter=",
                "?list-type=2&continuation-token=&x-id=ListObjectsV2",
                "?versions"
            })
    void emptyParametersAreTheSameAsNone(String target) {
        putAll("a/b", "c");
        assertThat(tarn.get(target).all("Key")).containsExactly("a/b", "c");
    }

    @Test
    void aListingAgreesWithHead() {
        putAll("k");
        RawReply listing = tarn.get("?list-type=2");
        RawReply head = tarn.head("/k");
        assertThat(listing.one("ETag")).isEqualTo(head.header("etag").replace("\"", "&quot;"));
        assertThat(listing.one("LastModified")).endsWith(".000Z");
        assertThat(Instant.parse(listing.one("LastModified")))
                .isEqualTo(HttpDates.parse(head.header("last-modified")))
                .isBeforeOrEqualTo(Instant.now());
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 5, 1000})
    void pagesOfAnySizeHoldEachEntryOnce(int pageSize) {
        putAll("a", "a/1", "a/2", "b/1", "b/2/3", "c", "d/");
        List<String> expected = List.of("a", "a/", "b/", "c", "d/");
        List<String> v2 = new ArrayList<>();
        for (var page : tarn.s3()
                .listObjectsV2Paginator(
                        list -> list.bucket(tarn.bucket()).delimiter("/").maxKeys(pageSize))) {
            page.contents().forEach(object -> v2.add(object.key()));
            page.commonPrefixes().forEach(prefix -> v2.add(prefix.prefix()));
            assertThat(page.keyCount())
                    .isEqualTo(page.contents().size() + page.commonPrefixes().size())
                    .isBetween(1, pageSize);
        }
        assertThat(v2).containsExactlyInAnyOrderElementsOf(expected);

        List<String> v1 = new ArrayList<>();
        for (List<String> marker = List.of(""); !marker.isEmpty(); ) {
            RawReply page = tarn.get("?delimiter=/&max-keys=" + pageSize + "&marker=" + marker.getFirst());
            v1.addAll(page.all("Key"));
            v1.addAll(page.all("Prefix").stream()
                    .filter(prefix -> !prefix.isEmpty())
                    .toList());
            marker = page.all("NextMarker");
        }
        assertThat(v1).containsExactlyInAnyOrderElementsOf(expected);

        assertThat(tarn.s3()
                        .listObjectVersionsPaginator(
                                list -> list.bucket(tarn.bucket()).maxKeys(pageSize))
                        .versions())
                .hasSize(7)
                .allMatch(version -> version.isLatest() && version.versionId().equals("null"));
    }

    @Test
    void pageSizesHaveAwsLimits() {
        putAll("k");
        assertThat(tarn.get("?max-keys=5000").one("MaxKeys")).isEqualTo("1000");
        RawReply none = tarn.get("?list-type=2&max-keys=0");
        assertThat(List.of(none.one("KeyCount"), none.one("IsTruncated"))).containsExactly("0", "false");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "?max-keys=-1",
                "?max-keys=many",
                "?encoding-type=hex",
                "?list-type=2&continuation-token=!",
                "?list-type=3"
            })
    void badParametersAreRefused(String target) {
        tarn.get(target).expect(400, "InvalidArgument");
    }

    private static void putAll(String... keys) {
        for (String key : keys) {
            tarn.put("/" + key, "");
        }
    }
}
