package io.tarn.objects.crypto;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cluster.DurableFiles;
import io.tarn.objects.Formats;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/** A master key, and the text file that holds such keys, one a line. */
public final class MasterKey {
    private static final String PREFIX = "tarn-master-key-";
    private static final Pattern LINE = Pattern.compile(PREFIX + "(\\d{1,9}):(.*)", Pattern.CASE_INSENSITIVE);
    private static final Pattern KEY = Pattern.compile("\\p{XDigit}{" + 2 * Secret.BYTES + "}");
    private static final int MOST_FILE_BYTES = 64 << 10;
    private static final int ID_BYTES = 8;
    // Slows down guessing at a cluster secret that somebody made up.
    private static final int STRETCH_ROUNDS = 100_000;

    final Secret secret;

    /** Names the key in messages, and says nothing about it. */
    final String id;

    private MasterKey(Secret secret) {
        this.secret = secret;
        this.id = HexFormat.of().formatHex(secret.hmac("id", new byte[0]), 0, ID_BYTES);
    }

    public static MasterKey random() {
        return new MasterKey(Secret.random());
    }

    static MasterKey derive(String clusterSecret, UUID store) {
        byte[] salt = ("tarn master key " + store).getBytes(UTF_8);
        PBEKeySpec spec = new PBEKeySpec(clusterSecret.toCharArray(), salt, STRETCH_ROUNDS, Secret.BYTES * Byte.SIZE);
        try {
            return new MasterKey(new Secret(SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
                    .generateSecret(spec)
                    .getEncoded()));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The key itself, as a file holds it. */
    public String line() {
        return PREFIX + Formats.VERSION + ":" + HexFormat.of().formatHex(secret.bytes());
    }

    /** At least one key. No message quotes the file. */
    static List<MasterKey> read(Path file) throws IOException {
        List<MasterKey> keys = new ArrayList<>();
        List<String> lines = text(file).lines().map(String::strip).toList();
        for (int i = 0; i < lines.size(); i++) {
            if (!lines.get(i).isEmpty() && !lines.get(i).startsWith("#")) {
                keys.add(parse(lines.get(i), "line " + (i + 1) + " of the master key file " + file));
            }
        }
        if (keys.isEmpty()) {
            throw new IOException("the master key file " + file + " holds no key: 'tarn key generate' prints one");
        }
        return keys;
    }

    private static String text(Path file) throws IOException {
        if (Files.notExists(file) || Files.isDirectory(file)) {
            throw new IOException("there is no master key file " + file);
        }
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MOST_FILE_BYTES + 1);
            if (bytes.length > MOST_FILE_BYTES) {
                throw new IOException("the master key file " + file + " is larger than 64 KiB");
            }
            return new String(bytes, UTF_8).replace("\uFEFF", "");
        } catch (AccessDeniedException e) {
            throw new IOException("this user may not read the master key file " + file, e);
        }
    }

    private static MasterKey parse(String line, String place) throws IOException {
        Matcher parts = LINE.matcher(line);
        if (parts.matches() && Integer.parseInt(parts.group(1)) != Formats.VERSION) {
            throw new IOException(place + Formats.unknown(Integer.parseInt(parts.group(1))));
        }
        if (!parts.matches() || !KEY.matcher(parts.group(2)).matches()) {
            throw new IOException(place + " is not a key: that is " + PREFIX + "1: and 64 hex digits, in UTF-8");
        }
        return new MasterKey(new Secret(HexFormat.of().parseHex(parts.group(2))));
    }

    static void write(Path file, List<MasterKey> keys) throws IOException {
        StringBuilder text = new StringBuilder("# Without this, the store cannot be opened. Keep a copy elsewhere.\n");
        keys.forEach(key -> text.append(key.line()).append('\n'));
        DurableFiles.write(file, text.toString().getBytes(UTF_8));
    }
}
