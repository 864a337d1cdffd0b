package io.tarn.gateway.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import java.util.List;
import java.util.stream.IntStream;

/** XML alone, and every document that is read from it. Those readers need a request, so they get a real gateway. */
final class Documents {
    static final TestGateway tarn = new TestGateway();

    record Sample(String method, String target, String xml) {}

    private static final String TAG = "<Tag><Key>a</Key><Value>b</Value></Tag>";
    static final List<Sample> SAMPLES = List.of(
            new Sample("PUT", "/plain?tagging", "<Tagging><TagSet>" + TAG + "</TagSet></Tagging>"),
            new Sample("PUT", "/plain?versioning", """
                    <VersioningConfiguration><Status>Suspended</Status></VersioningConfiguration>"""),
            new Sample("PUT", "/plain?lifecycle", """
                    <LifecycleConfiguration><Rule><ID>r</ID><Status>Enabled</Status><Filter><And><Prefix>p</Prefix>\
                    <ObjectSizeLessThan>9</ObjectSizeLessThan><Tag><Key>a</Key><Value>b</Value></Tag></And></Filter>\
                    <Expiration><Date>2099-01-01T00:00:00Z</Date></Expiration><NoncurrentVersionExpiration>\
                    <NoncurrentDays>3</NoncurrentDays></NoncurrentVersionExpiration></Rule></LifecycleConfiguration>"""),
            new Sample("PUT", "/plain?cors", """
                    <CORSConfiguration><CORSRule><AllowedOrigin>https://*.example</AllowedOrigin>\
                    <AllowedMethod>GET</AllowedMethod><MaxAgeSeconds>5</MaxAgeSeconds></CORSRule></CORSConfiguration>"""),
            new Sample("PUT", "/plain?encryption", """
                    <ServerSideEncryptionConfiguration><Rule><ApplyServerSideEncryptionByDefault>\
                    <SSEAlgorithm>aws:kms</SSEAlgorithm><KMSMasterKeyID>alias/k</KMSMasterKeyID>\
                    </ApplyServerSideEncryptionByDefault></Rule></ServerSideEncryptionConfiguration>"""),
            new Sample("PUT", "/plain?acl", """
                    <AccessControlPolicy><AccessControlList><Grant><Grantee>\
                    <URI>http://acs.amazonaws.com/groups/global/AuthenticatedUsers</URI></Grantee>\
                    <Permission>READ</Permission></Grant></AccessControlList></AccessControlPolicy>"""),
            new Sample("PUT", "/locked?ownershipControls", """
                    <OwnershipControls><Rule><ObjectOwnership>ObjectWriter</ObjectOwnership></Rule></OwnershipControls>"""),
            new Sample("PUT", "/locked?publicAccessBlock", """
                    <PublicAccessBlockConfiguration><BlockPublicAcls>true</BlockPublicAcls>\
                    </PublicAccessBlockConfiguration>"""),
            new Sample("PUT", "/locked?object-lock", """
                    <ObjectLockConfiguration><ObjectLockEnabled>Enabled</ObjectLockEnabled><Rule><DefaultRetention>\
                    <Mode>GOVERNANCE</Mode><Days>1</Days></DefaultRetention></Rule></ObjectLockConfiguration>"""),
            new Sample("PUT", "/locked/k?retention", """
                    <Retention><Mode>GOVERNANCE</Mode><RetainUntilDate>2099-01-01T00:00:00Z</RetainUntilDate></Retention>"""),
            new Sample("PUT", "/locked/k?legal-hold", "<LegalHold><Status>ON</Status></LegalHold>"),
            new Sample("POST", "/plain?delete", """
                    <Delete><Quiet>true</Quiet><Object><Key>k</Key><VersionId>null</VersionId><Size>1</Size>\
                    <LastModifiedTime>Thu, 07 Aug 2025 04:07:03 GMT</LastModifiedTime></Object></Delete>"""),
            new Sample("POST", "/locked/parts?uploadId=", """
                    <CompleteMultipartUpload><Part><PartNumber>1</PartNumber>\
                    <ETag>"d41d8cd98f00b204e9800998ecf8427e"</ETag></Part></CompleteMultipartUpload>"""),
            new Sample("PUT", "/made", """
                    <CreateBucketConfiguration><LocationConstraint>us-east-1</LocationConstraint>\
                    <Tags><Tag><Key>a</Key><Value>b</Value></Tag></Tags></CreateBucketConfiguration>"""));

    private static String uploadId;

    private Documents() {}

    static List<String> bodies() {
        return List.of(
                "<?xml version='1.0' encoding='UTF-8'?><A xmlns:s='n' s:b='c'><s:B>k&amp;&#1;<![CDATA[x]]></s:B></A>",
                "\u00ef\u00bb\u00bf<?xml version='1.1'?><?p q?><A><!--c--><B/>\u00c3\u00a9&#x10000;</A>",
                "\u00fe\u00ff\0<\0A\0/\0>");
    }

    static void parse(String input) {
        XmlElement.parse(input.getBytes(ISO_8859_1), "A");
    }

    /** The first byte chooses the operation. */
    static List<String> requests() {
        return IntStream.range(0, SAMPLES.size())
                .mapToObj(i -> (char) i + SAMPLES.get(i).xml)
                .toList();
    }

    static void send(String input) {
        if (!input.isEmpty()) {
            RawReply reply = send(SAMPLES.get(input.charAt(0) % SAMPLES.size()), input.substring(1));
            assertThat(reply.status()).as(reply::text).isNotIn(500, 503);
            if (reply.status() >= 400) {
                throw S3Error.valueOf(reply.one("Code")).because(reply.text());
            }
        }
    }

    static RawReply send(Sample sample, String body) {
        if (uploadId == null) {
            tarn.raw("PUT", "/plain")
                    .header("x-amz-object-ownership", "ObjectWriter")
                    .send()
                    .expect(200);
            tarn.raw("PUT", "/locked")
                    .header("x-amz-bucket-object-lock-enabled", "true")
                    .send()
                    .expect(200);
            tarn.raw("PUT", "/locked/k").send().expect(200);
            beginUpload();
        }
        boolean completes = sample.target.endsWith("uploadId=");
        RawReply reply = tarn.raw(sample.method, sample.target + (completes ? uploadId : ""))
                .header("content-md5", md5(body))
                .body(body)
                .send();
        if (reply.status() == 200 && completes) {
            beginUpload();
        } else if (reply.status() == 200 && sample.target.equals("/made")) {
            tarn.raw("DELETE", "/made").send().expect(204);
        }
        return reply;
    }

    private static void beginUpload() {
        uploadId = tarn.raw("POST", "/locked/parts?uploads").send().one("UploadId");
        tarn.raw("PUT", "/locked/parts?partNumber=1&uploadId=" + uploadId)
                .header("content-md5", md5(""))
                .send()
                .expect(200);
    }

    private static String md5(String body) {
        return TestData.base64(TestData.digest("MD5", body.getBytes(ISO_8859_1)));
    }
}
