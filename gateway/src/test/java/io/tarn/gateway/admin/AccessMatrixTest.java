package io.tarn.gateway.admin;

import static io.tarn.gateway.testing.TestUsers.allow;
import static io.tarn.gateway.testing.TestUsers.deny;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.iam.IamApi;
import io.tarn.gateway.protocol.Digests;
import io.tarn.gateway.s3.Operation;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestGateway;
import io.tarn.gateway.testing.TestUsers;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Tries each row of access-matrix.txt on both endpoints. It must work for root, and for a user with just the row's
 * actions. It must be refused to nobody, to a user with every right elsewhere, and to one who lacks any one action.
 */
class AccessMatrixTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    @RegisterExtension
    static final TestGateway remote = new TestGateway();

    private static final TestUsers users = new TestUsers(tarn);
    private static final String IAM = "arn:aws:iam::000000000000:";

    private record Row(String api, String name, List<String> needs, String request, String extra, String status) {
        static Row of(String line) {
            List<String> cells = Arrays.stream((line + "|||").split("\\|", -1))
                    .map(String::strip)
                    .toList();
            String[] route = cells.getFirst().split(" ", 2);
            return new Row(
                    route[0], route[1], List.of(cells.get(1).split(" ", 0)), cells.get(2), cells.get(3), cells.get(4));
        }

        List<String> actions() {
            return needs.stream().filter(word -> word.contains(":")).toList();
        }
    }

    /** One pass through the table, with a bucket of its own. */
    private record Pass(Credentials caller, URI endpoint, Map<String, String> values) {
        String fill(String text) {
            for (Map.Entry<String, String> value : values.entrySet()) {
                text = text.replace("{" + value.getKey() + "}", value.getValue());
            }
            return text;
        }
    }

    private static List<Row> rows() throws IOException {
        return rowsOf("access-matrix");
    }

    private static List<Row> rowsOf(String name) throws IOException {
        List<Row> rows = new ArrayList<>();
        for (String line : Files.readAllLines(Path.of("src/test/resources", name + ".txt"))) {
            if (line.startsWith("include ")) {
                rows.addAll(rowsOf(line.replace("include ", "access-matrix/")));
            } else if (!line.isBlank() && !line.startsWith("#")) {
                rows.add(Row.of(line));
            }
        }
        return rows;
    }

    @Test
    void everyRouteHasARow() throws IOException {
        Set<String> routes = new HashSet<>();
        Arrays.stream(Operation.values()).forEach(operation -> routes.add("s3 " + operation));
        Routes.of(tarn.store()).forEach(route -> routes.add("admin " + route.name()));
        IamApi.actions().keySet().forEach(action -> routes.add(action.replace(':', ' ')));
        assertThat(rows().stream().map(row -> row.api + " " + row.name)).hasSameElementsAs(routes);
    }

    @TestFactory
    Stream<DynamicTest> everyRowHolds() throws IOException {
        Credentials entitled = users.create("entitled");
        Credentials almost = users.create("almost");
        Credentials other = users.create(
                "other",
                allow("*", "other other/*"),
                "'Effect':'Allow','Action':'*','Resource':'" + IAM + "user/other'");
        List<Pass> passes = new ArrayList<>();
        for (URI endpoint : List.of(tarn.endpoint(), tarn.cacheEndpoint())) {
            for (Credentials caller : List.of(TestGateway.ROOT, entitled)) {
                passes.add(new Pass(caller, endpoint, values("matrix-" + passes.size())));
            }
        }
        return rows().stream()
                .map(row -> DynamicTest.dynamicTest(row.name + " " + row.needs, () -> {
                    for (String action : row.actions()) {
                        users.grant("almost", allow("*", "*"), deny(action, "*"));
                        passes.forEach(pass -> expectRefusal(row, pass, almost, "without " + action));
                    }
                    if (!row.actions().isEmpty()) {
                        String resources = row.needs.contains("*") ? "*" : "matrix-*";
                        users.grant("entitled", allow(String.join(" ", row.actions()), resources));
                    }
                    passes.forEach(pass -> check(row, pass, other));
                }));
    }

    private static void check(Row row, Pass pass, Credentials other) {
        boolean open = row.needs.contains("anyone") || row.needs.contains("token");
        if (open) {
            expectAnswer(row, pass, null);
        } else {
            assertThat(send(row, pass, null).status()).as(row + " as nobody").isEqualTo(403);
        }
        if (row.actions().isEmpty()) {
            expectAnswer(row, pass, other);
        } else {
            expectRefusal(row, pass, other, "as another user");
        }
        RawReply reply = expectAnswer(row, pass, pass.caller);
        for (String name : List.of("UploadId", "AccessKeyId")) {
            reply.all(name).forEach(value -> pass.values.put(name, value));
        }
    }

    private static RawReply expectAnswer(Row row, Pass pass, Credentials caller) {
        RawReply reply = send(row, pass, caller);
        String context = row + " in " + pass.fill("{b}") + ": " + reply.text();
        assertThat(Integer.toString(reply.status())).as(context).matches(row.status.isEmpty() ? "2.." : row.status);
        assertThat(reply.text()).as(context).doesNotContain("AccessDenied", "\"type\":\"error\"");
        if (row.needs.contains("filtered")) {
            assertThat(reply.text()).as(context).contains(pass.fill("{b}"));
        }
        return reply;
    }

    private static void expectRefusal(Row row, Pass pass, Credentials caller, String who) {
        RawReply reply = send(row, pass, caller);
        String context = row + " " + who + ": " + reply.text();
        if (row.needs.contains("filtered")) {
            assertThat(reply.expect(200).text()).as(context).doesNotContain("matrix-");
        } else if (row.name.equals("DeleteObjects")) {
            assertThat(reply.all("Code")).as(context).containsExactly("AccessDenied");
        } else {
            assertThat(reply.status()).as(context).isEqualTo(403);
            assertThat(reply.text()).as(context).matches("(?s)|.*AccessDenied.*");
        }
    }

    private static RawReply send(Row row, Pass pass, Credentials caller) {
        InetSocketAddress server = new InetSocketAddress(pass.endpoint.getHost(), pass.endpoint.getPort());
        String line = pass.fill(row.request);
        RawRequest request = switch (row.api) {
            case "admin" -> new RawRequest(server, caller, "POST", AdminApi.PATH + row.name).hashedBody(line);
            case "s3" -> {
                String[] words = line.split(" ", 2);
                yield withExtra(new RawRequest(server, caller, words[0], words[1]), row, pass, caller);
            }
            default -> TestUsers.query(new RawRequest(server, caller, "POST", "/"), row.api, row.name, line);
        };
        return request.send();
    }

    private static RawRequest withExtra(RawRequest request, Row row, Pass pass, Credentials caller) {
        String extra = pass.fill(row.extra);
        if (extra.equals("{form}")) {
            return request.as(null)
                    .header("content-type", "multipart/form-data; boundary=cut")
                    .body(form(pass.fill("{b}"), caller));
        }
        String body = extra;
        if (row.extra.matches("[a-z-]+: .*")) {
            for (String header : extra.split("; ", 0)) {
                request.header(header.split(": ", 2)[0], header.split(": ", 2)[1]);
            }
            body = "";
        }
        byte[] md5 = Digests.named("MD5").digest(body.getBytes(ISO_8859_1));
        return request.header("content-md5", Base64.getEncoder().encodeToString(md5))
                .body(body);
    }

    private static String form(String bucket, Credentials signer) {
        Map<String, String> fields = new LinkedHashMap<>(Map.of("key", "posted"));
        if (signer != null) {
            String day = LocalDate.now(ZoneOffset.UTC).format(DateTimeFormatter.BASIC_ISO_DATE);
            String scope = day + "/us-east-1/s3/aws4_request";
            fields.put("x-amz-algorithm", "AWS4-HMAC-SHA256");
            fields.put("x-amz-credential", signer.accessKey() + "/" + scope);
            fields.put("x-amz-date", day + "T000000Z");
            List<Json> conditions = new ArrayList<>(List.of(new Json().put("bucket", bucket)));
            fields.forEach((name, value) -> conditions.add(new Json().put(name, value)));
            Json document = new Json().put("expiration", tomorrow()).put("conditions", conditions);
            String policy =
                    Base64.getEncoder().encodeToString(document.toString().getBytes(UTF_8));
            byte[] key = ("AWS4" + signer.secretKey()).getBytes(UTF_8);
            for (String step : scope.split("/", 0)) {
                key = RawRequest.hmac("HmacSHA256", key, step);
            }
            fields.put("policy", policy);
            fields.put("x-amz-signature", HexFormat.of().formatHex(RawRequest.hmac("HmacSHA256", key, policy)));
        }
        fields.put("file", "content");
        StringBuilder form = new StringBuilder();
        fields.forEach((name, value) -> form.append(
                "--cut\r\nContent-Disposition: form-data; name=\"%s\"\r\n\r\n%s\r\n".formatted(name, value)));
        return form + "--cut--\r\n";
    }

    private static Map<String, String> values(String bucket) throws IOException {
        ByteArrayOutputStream tar = new ByteArrayOutputStream();
        try (TarArchiveOutputStream archive = new TarArchiveOutputStream(tar)) {
            archive.putArchiveEntry(new TarArchiveEntry("m"));
            archive.closeArchiveEntry();
        }
        String trust = "'Effect':'Allow','Action':'sts:AssumeRole','Principal':{'AWS':'" + IAM + "root'}";
        return new HashMap<>(Map.of(
                "b",
                bucket,
                "iam",
                IAM,
                "remote",
                "\"url\":\"" + remote.endpoint() + '"',
                "remote-bucket",
                remote.bucket(),
                "tar",
                tar.toString(ISO_8859_1),
                "tags",
                "<Tagging><TagSet><Tag><Key>a</Key><Value>b</Value></Tag></TagSet></Tagging>",
                "empty-etag",
                "d41d8cd98f00b204e9800998ecf8427e",
                "tomorrow",
                tomorrow(),
                "policy",
                URLEncoder.encode(TestUsers.policy(allow("s3:GetObject", "nothing")), UTF_8),
                "trust",
                URLEncoder.encode(TestUsers.policy(trust), UTF_8)));
    }

    private static String tomorrow() {
        return Instant.now()
                .plus(1, ChronoUnit.DAYS)
                .truncatedTo(ChronoUnit.SECONDS)
                .toString();
    }
}
