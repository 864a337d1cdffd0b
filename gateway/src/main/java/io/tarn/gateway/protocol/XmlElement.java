package io.tarn.gateway.protocol;

import com.ctc.wstx.api.WstxInputProperties;
import com.ctc.wstx.stax.WstxInputFactory;
import java.io.ByteArrayInputStream;
import java.util.ArrayList;
import java.util.List;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import org.jspecify.annotations.Nullable;

/** An element of a request document. Namespaces and attributes are dropped, and a DOCTYPE is refused. */
public record XmlElement(String name, String text, List<XmlElement> children) {
    /** The largest real document lists 10,000 parts, each with a few fields. */
    private static final long MAX_ELEMENTS = 100_000;

    private static final int MAX_DEPTH = 16;

    /** In a class of its own, so that Woodstox is loaded by the first document and not at the start. */
    private static final class Parser {
        static final XMLInputFactory FACTORY = new WstxInputFactory();

        static {
            FACTORY.setProperty(XMLInputFactory.SUPPORT_DTD, false);
            FACTORY.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
            FACTORY.setProperty("com.ctc.wstx.lazyParsing", false);
            FACTORY.setProperty(WstxInputProperties.P_MAX_ELEMENT_COUNT, MAX_ELEMENTS);
            FACTORY.setProperty(WstxInputProperties.P_MAX_ELEMENT_DEPTH, MAX_DEPTH);
            // Keys may hold control characters, and clients write those as references.
            FACTORY.setProperty(WstxInputProperties.P_ALLOW_XML11_ESCAPED_CHARS_IN_XML10, true);
        }
    }

    public static XmlElement parse(byte[] document, String root) {
        try {
            XMLStreamReader reader = Parser.FACTORY.createXMLStreamReader(new ByteArrayInputStream(document));
            List<XmlElement> roots = read(reader, "").children();
            reader.close();
            if (roots.size() != 1 || !roots.getFirst().name().equals(root)) {
                throw malformed("its root element must be " + root);
            }
            return roots.getFirst();
        } catch (XMLStreamException e) {
            throw malformed(String.valueOf(e.getMessage()).replace('\n', ' '));
        }
    }

    private static XmlElement read(XMLStreamReader reader, String name) throws XMLStreamException {
        StringBuilder text = new StringBuilder();
        List<XmlElement> children = new ArrayList<>();
        while (true) {
            switch (reader.next()) {
                case XMLStreamConstants.START_ELEMENT -> children.add(read(reader, reader.getLocalName()));
                case XMLStreamConstants.CHARACTERS, XMLStreamConstants.CDATA -> text.append(reader.getText());
                case XMLStreamConstants.DTD -> throw malformed("a DOCTYPE is not allowed");
                case XMLStreamConstants.END_ELEMENT, XMLStreamConstants.END_DOCUMENT -> {
                    return new XmlElement(name, text.toString(), children);
                }
                default -> {}
            }
        }
    }

    public static S3Exception malformed(String why) {
        return S3Error.MalformedXML.because("The XML you provided is not valid: " + why + ".");
    }

    public List<XmlElement> all(String childName) {
        return children.stream().filter(child -> child.name.equals(childName)).toList();
    }

    /** The text of a child that may appear once, untrimmed. */
    public @Nullable String optional(String childName) {
        List<XmlElement> found = all(childName);
        if (found.size() > 1) {
            throw malformed(name + " has more than one " + childName);
        }
        return found.isEmpty() ? null : found.getFirst().text;
    }

    public String required(String childName) {
        String found = optional(childName);
        if (found == null) {
            throw malformed(name + " has no " + childName);
        }
        return found;
    }
}
