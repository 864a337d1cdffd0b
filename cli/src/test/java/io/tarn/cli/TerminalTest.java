package io.tarn.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;

class TerminalTest {
    @Property(tries = 100, seed = "1")
    void bashReadsAWordBackUnchanged(
            @ForAll @StringLength(max = 8) @Chars({'a', '1', ' ', '\'', '"', '\\', '$', '*', '~', '\n', 27, 'é'})
                    String text)
            throws IOException {
        String word = Terminal.shellWord(text);
        assertThat(word).doesNotContainPattern("\\p{Cc}");
        Process bash = new ProcessBuilder("bash").start();
        try (OutputStream script = bash.getOutputStream()) {
            script.write(("printf '<%s>' " + word).getBytes(UTF_8));
        }
        assertThat(new String(bash.getInputStream().readAllBytes(), UTF_8)).isEqualTo("<" + text + ">");
    }
}
