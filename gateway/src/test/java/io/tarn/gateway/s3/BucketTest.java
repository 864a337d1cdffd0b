package io.tarn.gateway.s3;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.testing.TestGateway;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.s3.S3Client;

class BucketTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    @Test
    void aBucketExistsOnceAndGoesOnlyWhenEmpty() {
        assertThat(tarn.head("/").expect(200).header("x-amz-bucket-region")).isEqualTo("us-east-1");
        tarn.request("PUT", "").send().expect(200);
        tarn.request("PUT", "").header("x-amz-acl", "public-read").send().expect(409, "BucketAlreadyOwnedByYou");
        tarn.put("/k", "");
        tarn.request("DELETE", "").send().expect(409, "BucketNotEmpty");
        tarn.request("DELETE", "/k").send().expect(204);
        tarn.request("DELETE", "").send().expect(204);
        tarn.head("").expect(404);
        tarn.get("?versioning").expect(404, "NoSuchBucket");
    }

    @ParameterizedTest
    @ValueSource(strings = {"ab", "Upper", "under_score", "-dash", "a..b", "10.0.0.1", "_tarn", "a%00b"})
    void badNamesAreRefused(String name) {
        tarn.raw("PUT", "/" + name).send().expect(400, "InvalidBucketName");
    }

    @Test
    void bucketsAreListedPageByPage() {
        List.of("paged-c", "paged-a", "paged-b")
                .forEach(name -> tarn.raw("PUT", "/" + name).send().expect(200));
        assertThat(tarn.s3()
                        .listBucketsPaginator(list -> list.prefix("paged-").maxBuckets(2))
                        .buckets())
                .map(bucket -> bucket.name())
                .containsExactly("paged-a", "paged-b", "paged-c");
        tarn.raw("GET", "/?max-buckets=0").send().expect(400, "InvalidArgument");
    }

    @ParameterizedTest
    @CsvSource({
        "region, <LocationConstraint>eu-west-1</LocationConstraint>, 200",
        "tagged, <Tags><Tag><Key>a</Key><Value>b</Value></Tag></Tags>, 200",
        "directory, <Bucket><Type>Directory</Type></Bucket>, 501",
        "unknown, <Colour/>, 400"
    })
    void aConfigurationIsReadBeforeAnythingIsMade(String name, String setting, int status) {
        tarn.raw("PUT", "/" + name)
                .body("<CreateBucketConfiguration>" + setting + "</CreateBucketConfiguration>")
                .send()
                .expect(status);
        tarn.raw("HEAD", "/" + name).send().expect(status == 200 ? 200 : 404);
    }

    @Test
    void settingsReadInPassingHaveTrueAnswers() {
        S3Client s3 = tarn.s3();
        tarn.put("/k", "");
        assertThat(s3.getBucketLocation(get -> get.bucket(tarn.bucket())).locationConstraintAsString())
                .isNullOrEmpty();
        assertThat(s3.getBucketVersioning(get -> get.bucket(tarn.bucket())).status())
                .isNull();
        assertThat(s3.getObjectTagging(get -> get.bucket(tarn.bucket()).key("k"))
                        .tagSet())
                .isEmpty();
        assertThat(s3.getObjectAcl(get -> get.bucket(tarn.bucket()).key("k")).grants())
                .map(grant -> grant.grantee().typeAsString() + " " + grant.permissionAsString())
                .containsExactly("CanonicalUser FULL_CONTROL");
        tarn.get("/absent?tagging").expect(404, "NoSuchKey");
        tarn.get("?policy").expect(404, "NoSuchBucketPolicy");
        tarn.get("?object-lock").expect(404, "ObjectLockConfigurationNotFoundError");
    }

    @ParameterizedTest
    @CsvSource({
        "DELETE, ?website",
        "GET, ?website",
        "PUT, ?replication",
        "DELETE, /k?acl",
        "PUT, /k?renameObject",
        "POST, /k?select&select-type=2",
        "PUT, /k?x-amz-website-redirect-location=/other"
    })
    void aMissingOperationIsNeverTakenForAnother(String method, String target) {
        tarn.put("/k", "kept");
        tarn.request(method, target).send().expect(501, "NotImplemented");
        assertThat(tarn.get("/k?versionId=null").text()).isEqualTo("kept");
    }

    @ParameterizedTest
    @CsvSource({
        "x-amz-acl, private, 200",
        "x-amz-acl, bucket-owner-full-control, 200",
        "x-amz-storage-class, STANDARD, 200",
        "x-amz-storage-class, GLACIER, 400",
        "x-amz-website-redirect-location, /other, 501",
        "x-amz-write-offset-bytes, 0, 501",
        "x-amz-expected-bucket-owner, 111122223333, 403"
    })
    void aMissingFeatureIsNeverIgnored(String header, String value, int status) {
        tarn.request("PUT", "/k").header(header, value).send().expect(status);
        tarn.head("/k").expect(status == 200 ? 200 : 404);
    }

    @Test
    void requestsThatMeanNothingAreRefused() {
        tarn.request("PATCH", "/k").send().expect(405, "MethodNotAllowed");
        tarn.raw("DELETE", "/").send().expect(405, "MethodNotAllowed");
        tarn.get("?acl&versioning").expect(400, "InvalidArgument");
        tarn.request("PUT", "/k?partNumber=1").send().expect(400, "InvalidArgument");
    }
}
