"""The cache endpoint of a real process, as Python and a job's prolog use it."""

import io
import re
import subprocess
import tarfile

from harness import MIB, run_tarn, wait_for
from test_full_disk import disk, try_put  # noqa: F401


def curl(server, target, *words):
    """A signed request to the cache endpoint. Returns where the bytes came from, and the bytes."""
    url = re.search(r"Cache endpoint.*: (http\S+)", server.output())[1]
    keys = "{AWS_ACCESS_KEY_ID}:{AWS_SECRET_ACCESS_KEY}".format(**server.client_environment)
    reply = subprocess.check_output(
        ["curl", "-qsSfi", "--aws-sigv4", "aws:amz:us-east-1:s3", "--user", keys,
         "--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD", url + target, *words])
    head, body = reply.split(b"\r\n\r\n", 1)
    return re.search(r"x-tarn-cache: (\w+)", head.decode())[1], body


def test_a_warmed_dataset_outlasts_a_kill_and_tarfile_reads_it(new_server):
    server = new_server("--cache-size", "64MiB").start()
    s3 = server.s3()
    s3.create_bucket(Bucket="data")
    shard = io.BytesIO()
    with tarfile.open(fileobj=shard, mode="w") as tar:
        member = tarfile.TarInfo("ü" * 80)
        member.size = 3
        tar.addfile(member, io.BytesIO(b"abc"))
    s3.put_object(Bucket="data", Key="shard.tar", Body=shard.getvalue())
    s3.put_object(Bucket="data", Key="k", Body=b"sample")
    assert run_tarn("cache", "warm", "s3://data", "--pin", **server.client_environment).returncode == 0
    server.kill()

    server.start()
    assert run_tarn("cache", "status", "s3://data", **server.client_environment).stdout.count("100%") == 2
    entries = '["k", "gone", {"key": "shard.tar", "member": "%s"}]' % member.name
    source, body = curl(server, "/data?batch=&missing=skip", "--data", entries)
    with tarfile.open(fileobj=io.BytesIO(body), mode="r|") as tar:
        samples = [(found.name, tar.extractfile(found).read() if found.isfile() else None) for found in tar]
    assert samples == [("k", b"sample"), (".tarn/missing/1", None), ("shard.tar/" + member.name, b"abc")]
    assert source == "hit"


def test_the_cache_can_be_off(new_server):
    server = new_server("--cache-listen", "off").start()
    assert "Cache endpoint" not in server.output() and not (server.data / "cache").exists()
    assert "cache off. Name a cache endpoint" in run_tarn("cache", "status", **server.client_environment).stderr


def test_the_cache_gives_its_space_to_uploads(disk, new_server):  # noqa: F811
    server = new_server("--cache-size", "1GiB", data=disk / "data").start()
    s3 = server.s3()
    s3.create_bucket(Bucket="full")
    for number in range(8):
        assert try_put(s3, f"{number % 2}/{number}")
    assert run_tarn("cache", "warm", "s3://full/0/", **server.client_environment).returncode == 0
    assert run_tarn("cache", "warm", "s3://full/1/", "--pin", **server.client_environment).returncode == 0

    def cached_bytes():
        return int(subprocess.run(["du", "-sb", disk / "data/cache"], capture_output=True).stdout.split()[0])

    def uploads_fill_the_disk(keys=iter(range(1000))):
        while try_put(s3, str(next(keys))):
            pass
        return cached_bytes() < 8 * MIB

    assert cached_bytes() > 64 * MIB
    wait_for(uploads_fill_the_disk, "the cache to shrink", seconds=30)
