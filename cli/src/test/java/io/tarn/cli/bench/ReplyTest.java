package io.tarn.cli.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ReplyTest {
    private static final String SIZED = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\nX-Tarn-Cache: hit\r\n\r\nhello";
    private static final String CHUNKED = """
            HTTP/1.1 404 No
            transfer-encoding: chunked
            Connection: close

            2;x=y
            he
            A
            llo, world
            0
            trailer: 1

            """.replace("\n", "\r\n");
    private static final Dataset DATASET = new Dataset("d/", 16);

    private static Reply start(String bytes, int bufferBytes) throws IOException {
        var in = Channels.newChannel(new ByteArrayInputStream(bytes.getBytes(ISO_8859_1)));
        Reply reply = new Reply(in::read, ByteBuffer.allocate(bufferBytes));
        reply.readHead();
        return reply;
    }

    @Test
    void repliesReadTheSameHoweverTheyAreSplit() throws IOException {
        for (int bufferBytes = 1; bufferBytes < 200; bufferBytes++) {
            Reply reply = start(CHUNKED + SIZED, bufferBytes);
            assertThat(reply.status()).isEqualTo(404);
            assertThat(reply.isLast()).isTrue();
            assertThat(reply.skip(3)).isEqualTo(3);
            assertThat(reply.text()).isEqualTo("lo, world");
            reply.readHead();
            assertThat(reply.cacheResult()).isEqualTo("hit");
            assertThat(reply.text()).isEqualTo("hello");
        }
    }

    @Test
    void everyCutIsNoticed() {
        for (String whole : new String[] {SIZED, CHUNKED}) {
            for (int length = 0; length < whole.length(); length++) {
                String cut = whole.substring(0, length);
                assertThatIOException().isThrownBy(() -> start(cut, 64).skip(Long.MAX_VALUE));
            }
        }
    }

    @Test
    void aTarMustHoldTheObjectsAskedForAndThenEnd() throws IOException {
        int[] asked = {7, 3};
        String end = "\0".repeat(1024);
        assertThat(DATASET.readTar(start(sized(member(7, 16) + member(3, 16) + end), 100), asked)
                        .skip(1))
                .isZero();
        for (String tar : new String[] {
            member(3, 16) + member(7, 16) + end,
            member(7, 16) + member(3, 17) + end,
            member(7, 16) + end,
            member(7, 16) + member(3, 16),
            member(7, 16) + member(3, 16) + member(1, 16) + end
        }) {
            assertThatIOException().isThrownBy(() -> DATASET.readTar(start(sized(tar), 100), asked));
        }
    }

    @Test
    void damagedRepliesFailOnlyWithIoException() {
        Random random = new Random(1);
        String[] samples = {SIZED, CHUNKED, sized(member(7, 16) + "\0".repeat(1024))};
        for (int round = 0; round < 3000; round++) {
            char[] text = samples[round % samples.length].toCharArray();
            for (int count = random.nextInt(1, 4); count > 0; count--) {
                text[random.nextInt(Math.min(200, text.length))] = "\r\n-;: 09f\0\u00ff".charAt(random.nextInt(11));
            }
            Throwable failure = catchThrowable(() -> DATASET.readTar(start(new String(text), 64), new int[] {7}));
            assertThat(failure == null || failure instanceof IOException)
                    .as("round %d: %s", round, failure)
                    .isTrue();
        }
    }

    private static String sized(String body) {
        return "HTTP/1.1 200 OK\r\ncontent-length: " + body.length() + "\r\n\r\n" + body;
    }

    private static String member(int number, int size) {
        ByteBuffer blocks = ByteBuffer.allocate(1024)
                .put(DATASET.key(number).getBytes(ISO_8859_1))
                .put(124, "%011o".formatted(size).getBytes(ISO_8859_1))
                .putLong(512, number);
        return new String(blocks.array(), ISO_8859_1);
    }
}
