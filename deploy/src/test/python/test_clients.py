"""Everyday work with the AWS CLI and boto3 on their defaults, over HTTP and HTTPS."""

import hashlib
import io
import random
import ssl
import urllib.request

import pytest
from harness import AWKWARD_NAMES, MIB, digests, error_of, run


@pytest.mark.parametrize("transfers", ["classic", "crt"])
def test_cli_syncs_copies_and_removes(server, s3, tree, tmp_path, transfers):
    environment = server.client_environment | {"AWS_CONFIG_FILE": str(tmp_path / "config"), "AWS_MAX_ATTEMPTS": "1"}
    # Given no bandwidth, the CRT client would try to learn which kind of EC2 instance it is on.
    (tmp_path / "config").write_text(
        f"[default]\ns3 =\n  preferred_transfer_client = {transfers}\n  target_bandwidth = 1Gb/s\n")

    def aws(*words):
        # The CRT client chooses between HTTP and TLS by this flag alone.
        return run("aws", "--endpoint-url", server.endpoint, "s3", *words, environment=environment)

    aws("mb", "s3://everyday")
    log = aws("sync", tree, "s3://everyday/first", "--debug").stderr
    assert (b"s3transfer.crt" in log) == (transfers == "crt")
    assert aws("sync", tree, "s3://everyday/first").stdout == b""

    aws("mv", "--recursive", "s3://everyday/first", "s3://everyday/second")
    aws("sync", "s3://everyday", tmp_path / "down")
    assert digests(tmp_path / "down" / "second") == digests(tree)
    assert aws("ls", "s3://everyday").stdout.split() == [b"PRE", b"second/"]

    aws("rb", "--force", "s3://everyday")
    assert error_of(s3.list_objects_v2, Bucket="everyday")["Code"] == "NoSuchBucket"


def test_cli_streams_through_pipes(server, bucket):
    body = random.Random(2).randbytes(9 * MIB)
    server.aws("s3", "cp", "-", f"s3://{bucket}/piped", stdin=body)
    assert server.aws("s3", "cp", f"s3://{bucket}/piped", "-").stdout == body


def test_object_keeps_its_bytes_and_headers(s3, bucket):
    body = random.Random(3).randbytes(300_000)
    s3.put_object(Bucket=bucket, Key="k", Body=body, ContentType="image/png", Metadata={"epoch": "7"})
    found = s3.get_object(Bucket=bucket, Key="k")
    assert found["Body"].read() == body
    assert found["ETag"] == f'"{hashlib.md5(body).hexdigest()}"'
    assert (found["ContentType"], found["Metadata"]) == ("image/png", {"epoch": "7"})
    assert "ContentEncoding" not in found
    assert s3.get_object(Bucket=bucket, Key="k", Range="bytes=-10")["Body"].read() == body[-10:]


@pytest.mark.parametrize("algorithm", ["CRC32", "CRC32C", "CRC64NVME", "SHA1", "SHA256"])
def test_checksums_come_back(s3, bucket, algorithm):
    body = random.Random(4).randbytes(100_000)
    stored = s3.put_object(Bucket=bucket, Key="k", Body=body, ChecksumAlgorithm=algorithm)
    found = s3.get_object(Bucket=bucket, Key="k", ChecksumMode="ENABLED")
    assert found["Body"].read() == body  # boto3 checks it against the checksum
    assert found[f"Checksum{algorithm}"] == stored[f"Checksum{algorithm}"]


def test_managed_transfers_use_parts(s3, bucket):
    body = random.Random(5).randbytes(17 * MIB)
    s3.upload_fileobj(io.BytesIO(body), bucket, "big")
    s3.copy({"Bucket": bucket, "Key": "big"}, bucket, "copy")
    s3.download_fileobj(bucket, "copy", copy := io.BytesIO())
    assert copy.getvalue() == body
    assert s3.head_object(Bucket=bucket, Key="copy")["ETag"].endswith('-3"')


@pytest.mark.parametrize("operation", ["list_objects", "list_objects_v2"])
def test_listing_pages_through_awkward_names(s3, bucket, operation):
    for name in AWKWARD_NAMES:
        s3.put_object(Bucket=bucket, Key=name)
    pages = s3.get_paginator(operation).paginate(Bucket=bucket, PaginationConfig={"PageSize": 2})
    assert list(pages.search("Contents[].Key")) == sorted(AWKWARD_NAMES, key=str.encode)


@pytest.mark.parametrize("signature", ["s3", "s3v4"])
def test_presigned_url_needs_no_keys(server, s3, bucket, signature):
    s3.put_object(Bucket=bucket, Key="a b", Body=b"shared")
    url = server.s3(signature_version=signature).generate_presigned_url("get_object", {"Bucket": bucket, "Key": "a b"})
    with urllib.request.urlopen(url, context=ssl.create_default_context(cafile=server.certificate)) as reply:
        assert reply.read() == b"shared"


def test_mistakes_get_the_errors_of_s3(server, s3, bucket):
    s3.put_object(Bucket=bucket, Key="k", Body=b"first")
    assert error_of(s3.put_object, Bucket=bucket, Key="k", Body=b"x", IfNoneMatch="*")["Code"] == "PreconditionFailed"
    assert error_of(s3.get_object, Bucket=bucket, Key="missing")["Code"] == "NoSuchKey"
    assert error_of(s3.delete_bucket, Bucket=bucket)["Code"] == "BucketNotEmpty"
    assert error_of(server.s3(secret="mistyped").list_buckets)["Code"] == "SignatureDoesNotMatch"
    assert s3.get_object(Bucket=bucket, Key="k")["Body"].read() == b"first"
