package io.tarn.gateway.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** A reply as it came off the wire. Header names keep their case. */
@SuppressWarnings("ArrayRecordComponent")
public record RawReply(int status, Map<String, String> headers, byte[] body) {
    public String header(String name) {
        return headers.entrySet().stream()
                .filter(header -> header.getKey().equalsIgnoreCase(name))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(null);
    }

    public String text() {
        return new String(body, UTF_8);
    }

    /** The contents of every element of that name, still escaped. */
    public List<String> all(String element) {
        return Pattern.compile("<" + element + ">(.*?)</" + element + ">", Pattern.DOTALL)
                .matcher(text())
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    public String one(String element) {
        assertThat(all(element)).as("%s in %s", element, text()).hasSize(1);
        return all(element).getFirst();
    }

    public RawReply expect(int expectedStatus) {
        assertThat(status).as(() -> body.length < 4000 ? text() : "").isEqualTo(expectedStatus);
        return this;
    }

    public RawReply expect(int expectedStatus, String code) {
        assertThat(status + " " + all("Code")).as(this::text).isEqualTo(expectedStatus + " [" + code + "]");
        return this;
    }
}
