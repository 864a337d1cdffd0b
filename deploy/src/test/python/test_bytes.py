"""Compression, quotas and multipart bursts, as the commands and real clients see them."""

import hashlib
import io
import json
import random
import socket
import tarfile
import urllib.parse

import pytest
from harness import MIB, TARN, error_of, run
from test_cache import curl

pytestmark = pytest.mark.parametrize("server", ["http"], indirect=True)


def tarn(server, *words):
    return run(TARN, *words, environment=server.client_environment).stdout.decode()


def usage(server, bucket):
    return json.loads(tarn(server, "quota", "show", bucket, "--json").splitlines()[0])


def text(size):
    return random.Random(size).randbytes(size // 2).hex().encode()


def test_compression_with_encryption_shows_in_nothing_but_the_space(server, s3, bucket, tmp_path):
    assert "are compressed" in tarn(server, "compression", "on", bucket)
    small, large, shard = text(100_000), text(20 * MIB), io.BytesIO()
    with tarfile.open(fileobj=shard, mode="w") as tar:
        for number in range(30):
            member = tarfile.TarInfo(f"{number}.txt")
            member.size = len(small)
            tar.addfile(member, io.BytesIO(small))
    sealed = {"ServerSideEncryption": "AES256"}
    put = s3.put_object(Bucket=bucket, Key="small", Body=small, **sealed)
    assert put["ETag"].strip('"') == hashlib.md5(small).hexdigest()
    s3.put_object(Bucket=bucket, Key="shard.tar", Body=shard.getvalue(), **sealed)
    s3.upload_fileobj(io.BytesIO(large), bucket, "large", ExtraArgs=sealed)
    s3.copy({"Bucket": bucket, "Key": "large"}, bucket, "copy", ExtraArgs=sealed)  # in parts, so rewritten
    held = usage(server, bucket)
    assert held["bytes"] == len(small) + 2 * len(large) + len(shard.getvalue())
    assert held["savedBytes"] > 0.4 * held["bytes"]
    assert "%" in tarn(server, "compression", "show", bucket)

    tarn(server, "compression", "off", bucket)
    snapshot = f"{bucket}--snap-v1"
    s3.create_bucket(Bucket=snapshot)
    assert s3.get_object(Bucket=snapshot, Key="copy", ChecksumMode="ENABLED")["Body"].read() == large
    across_parts = slice(8 * MIB - 5, 8 * MIB + 70_000)
    ranged = s3.get_object(Bucket=snapshot, Key="large", Range=f"bytes={across_parts.start}-{across_parts.stop - 1}")
    assert ranged["Body"].read() == large[across_parts]

    tarn(server, "cache", "warm", f"s3://{snapshot}")
    entries = ["small", {"key": "shard.tar", "member": "21.txt"}, {"key": "large", "offset": 9 * MIB, "length": 10}]
    source, body = curl(server, f"/{snapshot}?batch=", "--data", json.dumps(entries))
    with tarfile.open(fileobj=io.BytesIO(body), mode="r|") as tar:
        assert [tar.extractfile(found).read() for found in tar] == [small, small, large[9 * MIB:][:10]]
    assert source == "hit"
    manifest = tmp_path / "manifest"
    tarn(server, "snapshot", "manifest", snapshot, "--output", manifest)
    assert hashlib.sha256(large).hexdigest() in manifest.read_text()


def test_a_quota_refuses_before_the_body_and_deletes_make_room(server, s3, bucket):
    assert "1.0 MiB" in tarn(server, "quota", "set", bucket, "--max-bytes", "1MiB", "--max-objects", "2")
    s3.put_object(Bucket=bucket, Key="a", Body=bytes(MIB))
    refusal = error_of(s3.put_object, Bucket=bucket, Key="b", Body=b"x")
    assert refusal["Code"] == "QuotaExceeded" and "tarn quota set" in refusal["Message"]
    assert error_of(s3.copy_object, Bucket=bucket, Key="b", CopySource=f"{bucket}/a")["Code"] == "QuotaExceeded"

    upload = s3.create_multipart_upload(Bucket=bucket, Key="b")["UploadId"]
    for call, more in [("put_object", {}), ("upload_part", {"UploadId": upload, "PartNumber": 1})]:
        url = urllib.parse.urlsplit(
            server.s3(signature_version="s3v4").generate_presigned_url(call, {"Bucket": bucket, "Key": "b"} | more))
        with socket.create_connection((url.hostname, url.port), timeout=20) as client:
            client.sendall(
                f"PUT {url.path}?{url.query} HTTP/1.1\r\nHost: {url.netloc}\r\nContent-Length: {100 * MIB}\r\n"
                "Expect: 100-continue\r\n\r\n".encode())
            assert client.recv(12) == b"HTTP/1.1 403"

    s3.delete_object(Bucket=bucket, Key="a")
    s3.upload_part(Bucket=bucket, Key="b", UploadId=upload, PartNumber=1, Body=bytes(1000))
    held = usage(server, bucket)
    assert (held["bytes"], held["uploadBytes"], held["objects"], held["maxObjects"]) == (1000, 1000, 0, 2)
    assert bucket in tarn(server, "quota", "show")
    tarn(server, "quota", "remove", bucket)
    s3.put_object(Bucket=bucket, Key="b", Body=bytes(2 * MIB))


def test_the_benchmark_writes_in_parts_and_aborts_what_fails(server, s3, bucket):
    flags = ["--objects", "2", "--connections", "2", "--size", "11MiB", "--part-size", "5MiB"]
    tarn(server, "bench", "put", bucket, *flags, "--name", "ranks", "--keep")
    assert s3.head_object(Bucket=bucket, Key="tarn-bench/ranks/0000000001")["ETag"].endswith('-3"')
    tarn(server, "quota", "set", bucket, "--max-bytes", "30MiB")
    assert run(TARN, "bench", "put", bucket, *flags, environment=server.client_environment, check=False).returncode == 1
    assert usage(server, bucket)["uploadBytes"] == 0
