"""Tiers with real processes: classes in a cluster on loopback, and the cold tier in a real MinIO."""

import contextlib
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import urllib.request

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from harness import MIB, TARN, error_of, keys_of, run, wait_for


def tarn(store, *words, check=True):
    return run(TARN, *words, environment=store.client_environment, check=check)


def refusal(store, *words):
    result = tarn(store, *words, check=False)
    assert result.returncode != 0
    return (result.stdout + result.stderr).decode()


def status(store):
    return json.loads(tarn(store, "tier", "status", "--json").stdout)


def stored(store):
    """The bytes in each tier, or None while containers are on their way."""
    now = status(store)
    return None if now["moving"] else {tier["tier"]: tier["storedBytes"] for tier in now["tiers"]}


def await_only_in(store, tier):
    wait_for(lambda: [name for name, size in (stored(store) or {}).items() if size] == [tier], f"all in {tier}", 120)


def get(s3, key, bucket="data", **more):
    return s3.get_object(Bucket=bucket, Key=key, **more)["Body"].read()


def answers(s3, key):
    with contextlib.suppress(BotoCoreError, ClientError):
        return get(s3, key)
    return None


def seal(server):
    """A start seals what the last process left open."""
    server.kill()
    return server.start().s3()


def with_cold_tier(server, minio):
    server.start().s3().create_bucket(Bucket="data")
    minio.register(server, "far")
    tarn(server, "tier", "cold", "far/cold/tarn")
    return server


def await_upload(minio, ignoring=()):
    """Waits until MinIO is in the middle of a large upload, and returns its files."""
    def partial():
        with contextlib.suppress(FileNotFoundError):
            files = (minio.folder / "data/.minio.sys/tmp").rglob("part.1")
            return [file for file in files if ".trash" not in file.parts and file not in ignoring]
        return []

    return wait_for(partial, "an upload to MinIO", 120)


@pytest.fixture
def cold_bucket(minio):
    minio.s3().create_bucket(Bucket="cold")
    return minio


def test_the_cold_tier_survives_the_death_of_either_side(new_server, cold_bucket):
    minio, server = cold_bucket, with_cold_tier(new_server(), cold_bucket)
    rng = random.Random(1)
    large, small, local = rng.randbytes(160 * MIB), rng.randbytes(5000), rng.randbytes(5000)
    s3 = server.s3()
    s3.put_object(Bucket="data", Key="small", Body=small)  # first, or reading ahead from the other's tail may fetch it
    s3.put_object(Bucket="data", Key="large", Body=large)
    s3.put_object(Bucket="data", Key="local", Body=local, StorageClass="STANDARD_IA")
    s3.create_bucket(Bucket="data--snap-before")
    s3 = seal(server)

    tarn(server, "tier", "set", "--cold-idle", "0s", "--hot-reads", "0")
    first = await_upload(minio)
    minio.kill()
    wait_for(lambda: status(server)["cold"]["problem"], "the outage to show")
    assert get(s3, "large", Range="bytes=0-99999") == large[:100_000]
    minio.start()
    second = await_upload(minio, ignoring=first)
    minio.process.send_signal(signal.SIGSTOP)
    server.stop()  # which must not wait for the upload
    minio.process.send_signal(signal.SIGCONT)
    server.start()
    await_upload(minio, ignoring=first + second)
    s3 = seal(server)
    wait_for(lambda: (stored(server) or {}).get("cold", 0) > len(large), "the move", 120)
    assert get(s3, "large", "data--snap-before") == large
    assert b"all is well" in tarn(server, "cluster", "check", "--deep").stdout
    assert "the cold tier" in refusal(server, "remote", "remove", "far")

    # Nothing of "small" has been read yet, so none of it is in memory.
    minio.process.send_signal(signal.SIGSTOP)
    assert error_of(s3.get_object, Bucket="data", Key="small")["Code"] == "ServiceUnavailable"
    minio.kill()
    assert error_of(s3.get_object, Bucket="data", Key="small")["Code"] == "ServiceUnavailable"
    assert s3.head_object(Bucket="data", Key="small")["ContentLength"] == len(small)
    assert get(s3, "local") == local
    s3.put_object(Bucket="data", Key="later", Body=b"written in the outage", StorageClass="GLACIER_IR")
    wait_for(lambda: b"cold tier" in tarn(server, "status", check=False).stdout, "the status to show it")
    assert "on the cold tier cannot be checked" in refusal(server, "cluster", "check")

    minio.start()
    assert wait_for(lambda: answers(s3, "small"), "cold reads") == small
    tarn(server, "tier", "cold-off")
    await_only_in(server, "capacity")
    minio.kill()
    assert (get(s3, "large"), get(s3, "small")) == (large, small)


def test_two_stores_share_a_bucket_and_every_write_takes_a_class(new_server, cold_bucket):
    one, two = (with_cold_tier(new_server(), cold_bucket) for _ in range(2))
    two.s3().put_object(Bucket="data", Key="put", Body=b"of the other store", StorageClass="GLACIER_IR")
    s3, cold = one.s3(), {"Bucket": "data", "StorageClass": "GLACIER_IR"}
    s3.put_object(Key="put", Body=b"put", **cold)
    s3.put_object(Bucket="data", Key="copy", Body=b"copy")
    s3.copy_object(Key="copy", CopySource="data/copy", **cold)
    upload = {"Bucket": "data", "Key": "parts", "UploadId": s3.create_multipart_upload(Key="parts", **cold)["UploadId"]}
    etag = s3.upload_part(PartNumber=1, Body=b"parts", **upload)["ETag"]
    assert s3.list_parts(**upload)["StorageClass"] == "GLACIER_IR"
    s3.complete_multipart_upload(MultipartUpload={"Parts": [{"PartNumber": 1, "ETag": etag}]}, **upload)
    field = {"x-amz-storage-class": "GLACIER_IR"}
    form = one.s3(signature_version="s3v4").generate_presigned_post("data", "form", field, [dict(field)])
    body = "".join(f'--cut\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
                   for name, value in (form["fields"] | {"file": "form"}).items()) + "--cut--\r\n"
    urllib.request.urlopen(urllib.request.Request(
        form["url"], body.encode(), {"Content-Type": "multipart/form-data; boundary=cut"})).close()
    s3, other = seal(one), seal(two)
    await_only_in(one, "cold")
    await_only_in(two, "cold")

    assert len({key.split("/")[1] for key in keys_of(cold_bucket.s3(), "cold")}) == 2
    assert get(other, "put") == b"of the other store"
    listed = s3.list_objects_v2(Bucket="data")["Contents"]
    assert [entry["StorageClass"] for entry in listed] == ["GLACIER_IR"] * 4
    for key in "copy", "form", "parts", "put":
        assert get(s3, key) == key.encode()
        assert s3.head_object(Bucket="data", Key=key)["StorageClass"] == "GLACIER_IR"
        assert s3.get_object_attributes(
            Bucket="data", Key=key, ObjectAttributes=["StorageClass"])["StorageClass"] == "GLACIER_IR"
    s3.copy_object(Bucket="data", Key="put", CopySource="data/put", StorageClass="STANDARD")
    assert "StorageClass" not in s3.head_object(Bucket="data", Key="put")

    rules = [{"ID": "age", "Status": "Enabled", "Filter": {"Prefix": "old/"},
              "Transitions": [{"Days": 0, "StorageClass": "STANDARD_IA"}, {"Days": 30, "StorageClass": "GLACIER_IR"}],
              "NoncurrentVersionTransitions": [
                  {"NoncurrentDays": 3, "NewerNoncurrentVersions": 2, "StorageClass": "GLACIER_IR"}]}]
    s3.put_bucket_lifecycle_configuration(Bucket="data", LifecycleConfiguration={"Rules": rules})
    assert s3.get_bucket_lifecycle_configuration(Bucket="data")["Rules"] == rules

    refused = error_of(s3.put_object, Bucket="data", Key="k", StorageClass="EXPRESS_ONEZONE")
    assert refused["Code"] == "InvalidStorageClass" and "no node has the class nvme" in refused["Message"]
    assert "no node has the class nvme" in refusal(one, "tier", "set", "--fast-age", "1d")
    assert "NoSuchBucket" in refusal(one, "tier", "cold", "far/absent")
    assert "cold-off" in refusal(one, "tier", "cold", "far/cold/elsewhere")


def test_a_recovered_store_has_its_cold_data(new_server, cold_bucket, tmp_path):
    minio, server = cold_bucket, new_server().start()
    bodies = {key: random.Random(key).randbytes(2 * MIB) for key in ("early", "pinned", "later")}
    server.s3().create_bucket(Bucket="data")
    server.s3().put_object(Bucket="data", Key="early", Body=bodies["early"])
    seal(server)
    tarn(server, "backup", "save", tmp_path / "before-the-remote")
    minio.register(server, "far")
    tarn(server, "tier", "cold", "far/cold/tarn")
    tarn(server, "tier", "set", "--cold-idle", "0s", "--hot-reads", "0")
    server.s3().put_object(Bucket="data", Key="pinned", Body=bodies["pinned"], StorageClass="GLACIER_IR")
    seal(server)
    await_only_in(server, "cold")

    def recover(*more):
        server.kill()
        shutil.rmtree(server.data / "metadata")
        for garbage in list(server.data.rglob("*.shard")):  # without waiting for the grace period
            garbage.unlink()
        run(TARN, "cluster", "recover", "--data", server.data, *more, environment=os.environ)
        return server.start().s3()

    tarn(server, "backup", "now")
    s3 = recover()
    s3.put_object(Bucket="data", Key="later", Body=bodies["later"], StorageClass="GLACIER_IR")
    s3 = seal(server)
    await_only_in(server, "cold")
    assert {key: get(s3, key) for key in bodies} == bodies
    assert b"all is well" in tarn(server, "cluster", "check", "--deep").stdout
    assert "the cold tier" in refusal(server, "remote", "remove", "far")

    tarn(server, "backup", "now")
    # The file's names know of no remote, while the newer layouts are cold.
    s3 = recover("--from", tmp_path / "before-the-remote")
    wait_for(lambda: "no remote named far" in status(server)["cold"]["problem"], "the status to name what is missing")
    minio.register(server, "far")
    assert wait_for(lambda: answers(s3, "early"), "cold reads") == bodies["early"]
    wait_for(lambda: b"the cold tier" in tarn(server, "remote", "list").stdout, "the remote to be kept")
    assert "the cold tier" in refusal(server, "remote", "remove", "far")


class Cluster:
    """Two nvme and two capacity hosts. The first has the metadata and the gateway."""

    CLASSES = ("capacity", "capacity", "nvme", "nvme")

    def __init__(self, folder):
        self.folder = folder
        with contextlib.ExitStack() as sockets:
            unused = [sockets.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(5)]
            self.addresses = [f"127.0.0.1:{each.getsockname()[1]}" for each in unused]  # the last is for S3
        self.client_environment = os.environ | {
            "AWS_ENDPOINT_URL": f"http://{self.addresses[-1]}", "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "root-access-key", "AWS_SECRET_ACCESS_KEY": "root-secret-key"}
        self.s3 = boto3.client(
            "s3", endpoint_url=f"http://{self.addresses[-1]}", region_name="us-east-1",
            aws_access_key_id="root-access-key", aws_secret_access_key="root-secret-key",
            config=Config(retries={"total_max_attempts": 1}))
        self.processes = {}

    def start(self, *hosts):
        keys = {"TARN_CLUSTER_SECRET": "the secret of a cluster with tiers",
                "TARN_ROOT_ACCESS_KEY": "root-access-key", "TARN_ROOT_SECRET_KEY": "root-secret-key"}
        for host in hosts:
            roles = ["storage"] if host else ["metadata,storage,gateway", "--listen", self.addresses[-1]]
            with (self.folder / f"{host}.log").open("wb") as log:
                self.processes[host] = subprocess.Popen(
                    [TARN, "node", "--data", self.folder / str(host), "--class", self.CLASSES[host],
                     "--scheme", "rs-2-1", "--cluster-listen", self.addresses[host], "--peers", self.addresses[0],
                     "--roles", *roles],
                    env=os.environ | keys, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        for host in hosts:
            wait_for(lambda host=host: self._is_ready(host), f"host {host}", 120)

    def _is_ready(self, host):
        log = (self.folder / f"{host}.log").read_text()
        assert self.processes[host].poll() is None, log
        return "is ready" in log

    def kill(self, *hosts):
        for host in hosts:
            self.processes[host].kill()
            self.processes[host].wait(timeout=60)

    def classes_with_shards(self):
        return {name for host, name in enumerate(self.CLASSES) if any((self.folder / str(host)).rglob("*.shard"))}


@pytest.fixture
def cluster(tmp_path):
    hosts = Cluster(tmp_path)
    try:
        hosts.start(0, 1, 2, 3)
        yield hosts
    finally:
        hosts.kill(*hosts.processes)
        print(*(log.read_text() for log in sorted(tmp_path.glob("*.log"))))


def test_writes_land_on_the_fast_class_drain_and_come_back(cluster):
    s3, content = cluster.s3, random.Random(2).randbytes(8 * MIB)
    s3.create_bucket(Bucket="data")
    tarn(cluster, "tier", "set", "--fast-idle", "1h")
    s3.put_object(Bucket="data", Key="pinned", StorageClass="EXPRESS_ONEZONE")
    s3.put_object(Bucket="data", Key="k", Body=content)
    assert cluster.classes_with_shards() == {"nvme"}
    cluster.kill(0)
    cluster.start(0)
    await_only_in(cluster, "fast")

    tarn(cluster, "tier", "set", "--fast-age", "0s")
    await_only_in(cluster, "capacity")
    for _ in range(3):
        assert get(s3, "k") == content
    await_only_in(cluster, "fast")

    cluster.kill(2)
    assert get(s3, "k") == content
    s3.put_object(Bucket="data", Key="overflow", Body=content)
    assert get(s3, "overflow") == content
