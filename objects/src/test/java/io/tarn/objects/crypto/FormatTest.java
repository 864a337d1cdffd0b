package io.tarn.objects.crypto;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.tarn.cluster.Group;
import io.tarn.metadata.Documents.Change;
import io.tarn.metadata.Namespace;
import io.tarn.metadata.proto.Checksum;
import io.tarn.metadata.proto.Part;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** These bytes were computed from docs/formats.md with Python's cryptography, not with the code under test. */
class FormatTest {
    private static final String MASTER =
            "tarn-master-key-1:000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";
    private static final ByteString STORE_KEY =
            hex("080112550a106430666162336632366131363162633312410155555555555555555555555555555555e4a9e2b734011bae6e"
                    + "03396b95d4bd53ee557957514e7db6578c7832de4725b4c294315fc531526fff32bc96804887ea");
    private static final ByteString NAMED_KEY =
            hex("0801124101555555555555555555555555555555551d8047e303b8557fe57687cee8606b31887d4160560d1f1236d0b04f80"
                    + "b373fb54646c170469f75d49c9514fe79047eb");
    private static final ByteString UNDER_STORE_KEY =
            hex("080110012a410155555555555555555555555555555555161ddb345696c11e71992927fd33b916d8c4925650365f93948e43"
                    + "126bd1dc2e7417824cea15a83a91a8a67f72ba6546321055555555555555555555555555555555");
    private static final ByteString UNDER_NAMED_KEY = hex(
            "080110021a016b22046533303d2a410155555555555555555555555555555555c930d0a29a52367538807c17f6d601255b14"
                    + "138c279c3c5b4b4f879175be6160a2a18c865c93bfee1129652ed4415ac8321055555555555555555555555555555555");
    private static final ByteString UNDER_CUSTOMER_KEY =
            hex("080110032a410155555555555555555555555555555555952f03a43291c5c770793be6c4c2913c9426812eb07bb805d9a509"
                    + "270e96918dba821f84ebea1e9066ea6a3aa0b166d1321055555555555555555555555555555555");
    private static final ByteString SECRET =
            hex("01555555555555555555555555555555554e04e0d2d323cc1f2756ede466ba8348a2b39e3370");
    private static final ByteString CHECKSUM =
            hex("0155555555555555555555555555555555f7afe1ea8f72eaf36aa5e3c2eb7557ab5472986aa6");
    private static final ByteString HELLO = ByteString.copyFrom("hello", UTF_8);

    private static ByteString hex(String digits) {
        return ByteString.copyFrom(HexFormat.of().parseHex(digits));
    }

    private static ByteString seal(Frames frames, long number) {
        ByteBuffer sealed = ByteBuffer.allocate(100);
        frames.seal(number, HELLO.asReadOnlyByteBuffer(), sealed);
        return ByteString.copyFrom(sealed.flip());
    }

    @Test
    void whatWasStoredStillOpens(@TempDir Path dir) throws IOException {
        try (Namespace namespace = Namespace.open(Group.alone("namespace", dir.resolve("names")))) {
            Files.writeString(dir.resolve("master.key"), MASTER);
            namespace
                    .documents()
                    .change(List.of(
                            new Change("store-key", "current", null, STORE_KEY),
                            new Change("named-key", "k", null, NAMED_KEY)));
            Keyring keyring = Keyring.open(namespace, MasterKeys.in(dir));
            assertThat(keyring.masterKeyIds()).containsExactly("d0fab3f26a161bc3");
            assertThat(keyring.unwrap("p", SECRET)).isEqualTo(HELLO);

            CustomerKey customer = new CustomerKey(hex("44".repeat(32)).toByteArray());
            Part part = Part.newBuilder()
                    .setNumber(7)
                    .setEncryption(hex("55".repeat(16)))
                    .build();
            for (ByteString envelope : List.of(UNDER_STORE_KEY, UNDER_NAMED_KEY, UNDER_CUSTOMER_KEY)) {
                DataKey key = keyring.unlock(envelope, customer);
                assertThat(seal(key.framesOf(null), 0)).isEqualTo(hex("43d1183f8cfdde85354efca7e4e49c86f0c7f2e936"));
                assertThat(seal(key.framesOf(part), 3)).isEqualTo(hex("ea617cc9001d543ec0640cfe6a25c9f2d726d3e262"));
            }
            DataKey key = keyring.unlock(UNDER_CUSTOMER_KEY, customer);
            assertThat(key.etag(hex("00".repeat(16)))).isEqualTo(hex("6feccdafec893e1aac0623fbdd28b414"));
            assertThat(key.reveal(Checksum.newBuilder().setValue(CHECKSUM).build())
                            .getValue())
                    .isEqualTo(HELLO);
            assertThat(HexFormat.of().formatHex(key.sealTarIndex(HELLO.toByteArray())))
                    .isEqualTo("017f8d9f5b26b14a4d259b99290a2dd8e9342f920a473fc6f17ec22702630e88c8ed8af4457f");

            assertThatThrownBy(() -> keyring.unlock(hex("0802").concat(UNDER_STORE_KEY.substring(2)), null))
                    .hasMessageContaining("encryption has format 2");
            assertThatThrownBy(() -> keyring.unwrap("p", hex("02").concat(SECRET.substring(1))))
                    .hasMessageContaining("secret has format 2");
            assertThatThrownBy(() -> keyring.unwrap("another purpose", SECRET)).hasMessageContaining("altered");
        }
    }
}
