"""Mirrors and imports against a real MinIO, through kill -9 of either side. See docs/tiers.md."""

import base64
import contextlib
import hashlib
import io
import json
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import AWKWARD_NAMES, MIB, TARN, keys_of, run, wait_for

DRESS = dict(ContentType="text/x-test", ContentEncoding="gzip", CacheControl="max-age=60",
             Metadata={"colour": "deep blue"}, Tagging="a%20b=c%2Bd&stage=raw")
SMALL_OBJECTS = 300


@pytest.fixture
def server(new_server, minio):
    """With the remote `far`. Both sides have a bucket `data`."""
    started = new_server().start()
    minio.register(started, "far")
    for side in started, minio:
        side.s3().create_bucket(Bucket="data")
    return started


def mirror(server, *words, check=True):
    return run(TARN, "mirror", *words, environment=server.client_environment, check=check)


def status(server):
    return json.loads(mirror(server, "list", "data", "--json").stdout.splitlines()[0])


def fill(s3, prefix=""):
    """Two large objects, which keep a pass busy, among many small ones."""
    rng = random.Random(1)
    small = {name: rng.randbytes(rng.randrange(3000)) for name in AWKWARD_NAMES + [*map(str, range(SMALL_OBJECTS))]}
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda key: s3.put_object(Bucket="data", Key=prefix + key, Body=small[key], **DRESS), small))
    for key in "1-large", "z-large":
        s3.upload_fileobj(io.BytesIO(rng.randbytes(MIB) * 70), "data", prefix + key, ExtraArgs=DRESS)


def contents(s3, prefix=""):
    def describe(key):
        got = s3.get_object(Bucket="data", Key=key)
        tags = {tag["Key"]: tag["Value"] for tag in s3.get_object_tagging(Bucket="data", Key=key)["TagSet"]}
        headers = [got.get(name) for name in ("ContentType", "ContentEncoding", "CacheControl")]
        metadata = {name.lower(): value for name, value in got["Metadata"].items()}
        return key.removeprefix(prefix), (hashlib.sha256(got["Body"].read()).hexdigest(), headers, metadata, tags)

    with ThreadPoolExecutor(8) as pool:
        return dict(pool.map(describe, keys_of(s3, "data")))


def uploads(s3, key):
    return s3.list_multipart_uploads(Bucket="data", Prefix=key).get("Uploads", [])


@contextlib.contextmanager
def stopped_once(condition, what, process):
    """Runs the process in slices too short for a large object, until the condition holds. It stays stopped inside."""
    deadline = time.monotonic() + 180
    try:
        while True:
            process.send_signal(signal.SIGSTOP)
            if condition():
                break
            assert time.monotonic() < deadline, f"gave up waiting for {what}"
            process.send_signal(signal.SIGCONT)
            time.sleep(0.02)
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def kill_each_side_in_mid_pass(server, minio, destination, *command):
    """The kills come while the destination has a large object half uploaded."""
    source = minio if destination is server else server
    watcher = destination.s3()
    with ThreadPoolExecutor(1) as pool:
        started = pool.submit(mirror, server, *command)
        with stopped_once(lambda: uploads(watcher, "1-large"), "the first large object", source.process):
            minio.kill()
        started.result()
    failed = mirror(server, "run", "data", check=False)
    assert failed.returncode == 1 and b"the pass failed" in failed.stderr
    assert status(server)["state"] == "failing" and "lastPass" not in status(server)

    mirror(server, "pause", "data")
    minio.start()
    watcher = destination.s3()
    earlier = uploads(watcher, "z-large")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(mirror, server, "resume", "data", check=False)
        with stopped_once(lambda: any(each not in earlier for each in uploads(watcher, "z-large")),
                          "the last large object", source.process):
            server.kill()
    log = server.output()
    server.start()
    wait_for(lambda: status(server)["state"] == "current", "the pass to end by itself")
    assert not uploads(destination.s3(), "1-large") + uploads(destination.s3(), "z-large")
    assert "The mirror data failed" in log and not any(key in log for key in minio.KEYS.values())


def test_a_mirror_outlives_a_kill_of_either_side(server, minio):
    fill(server.s3())
    kill_each_side_in_mid_pass(server, minio, minio, "add", "data", "far/data", "--delete", "--every", "1h")

    s3 = server.s3()
    s3.delete_object(Bucket="data", Key="0")
    s3.put_object(Bucket="data", Key="1", Body=b"new", ContentType="text/plain")
    s3.put_object_tagging(Bucket="data", Key="z-large", Tagging={"TagSet": [{"Key": "stage", "Value": "clean"}]})
    s3.delete_object_tagging(Bucket="data", Key="2")
    assert b"copied 3 objects (3 B), deleted 1" in mirror(server, "run", "data").stdout
    assert contents(minio.s3()) == contents(s3)


def test_an_import_outlives_a_kill_of_either_side(server, minio):
    fill(minio.s3(), "old/")
    kill_each_side_in_mid_pass(server, minio, server, "import", "far/data/old", "data")
    assert contents(server.s3()) == contents(minio.s3(), "old/")
    assert server.s3().head_object(Bucket="data", Key="z-large")["ETag"] \
        == minio.s3().head_object(Bucket="data", Key="old/z-large")["ETag"]


def test_keys_that_minio_refuses_are_reported(server, minio):
    refused = ["/a", "d/./b", "d//b", "x" * 300]
    for key in *refused, "a", "d/b":
        server.s3().put_object(Bucket="data", Key=key, Body=key.encode())
    assert b"404 NoSuchBucket" in mirror(server, "add", "data", "far/absent", check=False).stderr
    mirror(server, "add", "data", "far/data", "--delete")
    result = mirror(server, "run", "data", check=False)
    assert result.returncode == 1 and b"4 keys could not be copied" in result.stderr
    lines = map(json.loads, mirror(server, "uncopied", "data", "--json").stdout.splitlines())
    assert [line["key"] for line in lines if line["type"] == "uncopied"] == refused
    for key in refused:
        server.s3().delete_object(Bucket="data", Key=key)
    mirror(server, "run", "data")
    there = minio.s3()
    assert {key: there.get_object(Bucket="data", Key=key)["Body"].read() for key in keys_of(there, "data")} \
        == {"a": b"a", "d/b": b"d/b"}


def test_headers_that_are_not_ascii_keep_their_meaning(server, minio):
    here, there = server.s3(), minio.s3()
    here.put_object(Bucket="data", Key="out", ContentDisposition='attachment; filename="Zürich €.txt"')
    mirror(server, "add", "data", "far/data")
    mirror(server, "run", "data")
    assert there.head_object(Bucket="data", Key="out")["ContentDisposition"] \
        == 'attachment; filename="Z%C3%BCrich %E2%82%AC.txt"'

    # boto3 refuses such metadata, which other clients send.
    there.meta.events.register(
        "before-sign.s3.PutObject", lambda request, **_: request.headers.add_header("x-amz-meta-city", "Zürich €"))
    there.put_object(Bucket="data", Key="old/in")
    mirror(server, "import", "far/data/old", "data", "--name", "in")
    mirror(server, "run", "in")
    assert here.head_object(Bucket="data", Key="in")["Metadata"] \
        == {"city": f"=?UTF-8?B?{base64.b64encode('Zürich €'.encode()).decode()}?="}


def test_a_mirror_may_not_reach_the_cold_tiers_objects(server):
    run(TARN, "tier", "cold", "far/data/tarn/cold", environment=server.client_environment)
    assert b"The cold tier keeps its objects there" in mirror(server, "add", "data", "far/data/tarn", check=False).stderr
    mirror(server, "add", "data", "far/data/tarn/copy")


def test_the_servers_own_aws_settings_are_not_used(new_server, minio, tmp_path):
    (tmp_path / "config").write_text("not a profile file\n")
    decoy = new_server().start()
    decoy.kill()
    server = new_server(
        AWS_CONFIG_FILE=str(tmp_path / "config"), AWS_SHARED_CREDENTIALS_FILE=str(tmp_path / "config"),
        AWS_ENDPOINT_URL_S3=decoy.endpoint, HTTP_PROXY=decoy.endpoint, http_proxy=decoy.endpoint, NO_PROXY="",
        no_proxy="", AWS_USE_FIPS_ENDPOINT="true", AWS_SESSION_TOKEN="stale").start()
    user = {name: value for name, value in server.client_environment.items()
            if name in ("PATH", "HOME", "JAVA_HOME", "AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")}
    add = [TARN, "remote", "add", "far", "--url", minio.endpoint]
    assert b"TARN_REMOTE_ACCESS_KEY" in run(*add, environment=user, check=False).stderr
    run(*add, "--keys-stdin", environment=user, stdin="\n".join(minio.KEYS.values()).encode() + b"\n")
    assert minio.endpoint.encode() in run(TARN, "remote", "list", environment=user).stdout
