package io.tarn.gateway.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.gateway.http.HttpDates;
import io.tarn.gateway.testing.Mutations;
import java.io.ByteArrayInputStream;
import java.time.Instant;
import java.util.Random;
import javax.xml.parsers.DocumentBuilderFactory;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.CharRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class XmlTest {
    @Property(seed = "1")
    void anyKeySurvivesWritingAndReading(
            @ForAll @CharRange(from = 1, to = 0x7f) @CharRange(from = 0x80, to = 0xd7ff) String key) {
        byte[] document = text(new XmlWriter("Delete").add("Key", key)).getBytes(UTF_8);
        assertThat(XmlElement.parse(document, "Delete").required("Key")).isEqualTo(key);
    }

    @Test
    void datesArePaddedAndWhole() {
        long second = Instant.parse("2025-08-07T04:07:03.999Z").getEpochSecond();
        assertThat(text(new XmlWriter("R").addTime("T", second))).contains("<T>2025-08-07T04:07:03.000Z</T>");
        assertThat(HttpDates.format(second)).isEqualTo("Thu, 07 Aug 2025 04:07:03 GMT");
    }

    @Test
    void anErrorAboutAnyTextIsValidXmlWithNoNamespace() throws Exception {
        String document = text(
                S3Error.NoSuchKey.because("<a>&").with("Key", "\0\1\uffff]]>").toXml("/\2", "id"));
        var root = DocumentBuilderFactory.newDefaultNSInstance()
                .newDocumentBuilder()
                .parse(new ByteArrayInputStream(document.getBytes(UTF_8)))
                .getDocumentElement();
        assertThat(root.getNamespaceURI()).isNull();
        assertThat(root.getElementsByTagName("Message").item(0).getTextContent())
                .isEqualTo("<a>&");
    }

    @Test
    void readsDocumentsAsPeopleSaveThem() {
        String document = "<s:A xmlns:s='x'>\r\n\r\n<!-- c --><s:B> é<![CDATA[<]]></s:B>\r\n</s:A>\r\n";
        for (byte[] bytes : new byte[][] {("\ufeff" + document).getBytes(UTF_8), document.getBytes(UTF_16)}) {
            assertThat(XmlElement.parse(bytes, "A").required("B")).isEqualTo(" é<");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "<A>",
                "<Other><B/></Other>",
                "<A/>",
                "<A><B/><B/></A>",
                "<A><B/></A><A/>",
                "<A><B>&unknown;</B></A>",
                "<!DOCTYPE A [<!ENTITY e 'x'>]><A><B>&e;</B></A>",
                "<!DOCTYPE A><A><B/></A>"
            })
    void refusesWhatIsNotTheExpectedDocument(String document) {
        assertMalformed(document);
    }

    @Test
    void refusesDocumentsThatAreTooDeepOrTooWide() {
        assertMalformed("<A><B/>" + "<C>".repeat(20) + "</C>".repeat(20) + "</A>");
        assertMalformed("<A><B/>" + "<C/>".repeat(100_000) + "</A>");
    }

    @Test
    void damagedDocumentsParseOrAreMalformed() {
        String valid =
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?><A xmlns='n'><B>k&amp;&#1;<![CDATA[x]]></B><!--c--></A>";
        Random random = new Random(1);
        for (int i = 0; i < 5000; i++) {
            String damaged = Mutations.mutate(valid, random);
            try {
                assertThat(XmlElement.parse(damaged.getBytes(ISO_8859_1), "A").name())
                        .isEqualTo("A");
            } catch (S3Exception e) {
                assertThat(e.error()).as(damaged).isEqualTo(S3Error.MalformedXML);
            }
        }
    }

    private static void assertMalformed(String document) {
        assertThatThrownBy(() -> XmlElement.parse(document.getBytes(UTF_8), "A").required("B"))
                .hasMessageStartingWith("MalformedXML");
    }

    private static String text(XmlWriter xml) {
        return UTF_8.decode(xml.finish()).toString();
    }
}
