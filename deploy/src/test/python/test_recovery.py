"""All metadata is lost, and the commands of docs/backup.md bring back everything up to the backup."""

import json
import os
import random
import shutil
import socket
import subprocess

import boto3
import pytest
from botocore.config import Config
from harness import MIB, TARN, keys_of, run, run_tarn, wait_for

OBJECTS = {f"k{size}": random.Random(size).randbytes(size) for size in [0, 1, 70_000, 3 * MIB]}


def tarn(environment, *words):
    return run(TARN, *words, environment=environment).stdout.decode()


def client(environment):
    return boto3.client(
        "s3", endpoint_url=environment["AWS_ENDPOINT_URL"], region_name="us-east-1",
        aws_access_key_id=environment["AWS_ACCESS_KEY_ID"], aws_secret_access_key=environment["AWS_SECRET_ACCESS_KEY"],
        config=Config(retries={"total_max_attempts": 5}))


def contents(s3, bucket):
    return {key: s3.get_object(Bucket=bucket, Key=key)["Body"].read() for key in keys_of(s3, bucket)}


def fill(environment):
    """Leaves the objects only in a pinned snapshot and its clone, and returns the keys of a user who may read."""
    s3 = client(environment)
    s3.create_bucket(Bucket="data")
    for key, body in OBJECTS.items():
        s3.put_object(Bucket="data", Key=key, Body=body, ServerSideEncryption="AES256")
    s3.create_bucket(Bucket="data--snap-v1")
    tarn(environment, "snapshot", "pin", "data--snap-v1", "--reason", "a paper cites it")
    tarn(environment, "clone", "data--snap-v1", "clone")
    for key in OBJECTS:
        s3.delete_object(Bucket="data", Key=key)
    s3.put_object(Bucket="data", Key="kept", Body=b"kept")
    user = json.loads(tarn(environment, "user", "add", "reader", "--as", "pipeline", "--bucket=clone", "--json"))
    return {"AWS_ACCESS_KEY_ID": user["accessKey"], "AWS_SECRET_ACCESS_KEY": user["secretKey"]}


def verify(environment, user):
    s3 = client(environment)
    assert contents(s3, "data") == {"kept": b"kept"}
    assert contents(s3, "data--snap-v1") == OBJECTS
    assert contents(client(environment | user), "clone") == OBJECTS
    with pytest.raises(s3.exceptions.ClientError, match="pinned"):
        s3.delete_bucket(Bucket="data--snap-v1")
    for key, body in OBJECTS.items():
        s3.put_object(Bucket="data", Key=key, Body=body[::-1])
    assert contents(s3, "data") == {"kept": b"kept"} | {key: body[::-1] for key, body in OBJECTS.items()}
    assert "all is well" in tarn(environment, "cluster", "check", "--deep")


def test_a_server(new_server, tmp_path):
    server = new_server("--backup-every", "1s").start()
    user = fill(server.client_environment)
    saved = tmp_path / "metadata.backup"
    file = json.loads(tarn(server.client_environment, "backup", "save", saved, "--json"))
    assert saved.stat().st_size == file["bytes"] and saved.stat().st_mode & 0o077 == 0

    def scheduled():
        server.s3().put_object(Bucket="data", Key="kept", Body=b"kept")
        newest = json.loads(tarn(server.client_environment, "status", "--json")).get("backup", {})
        return newest.get("time", "")[:19] > file["time"][:19]

    wait_for(scheduled, "a scheduled backup")
    assert "Backed up as of" in tarn(server.client_environment, "status")
    assert "still holds metadata" in run_tarn("cluster", "recover", "--data", server.data).stderr
    server.kill()

    shutil.rmtree(server.data / "metadata")
    shutil.rmtree(server.data / "nodes/1")
    refused = run_tarn("server", "--data", server.data, "--listen", "127.0.0.1:0")
    assert refused.returncode == 1 and "tarn cluster recover" in refused.stderr
    assert "Recovered store" in tarn(os.environ, "cluster", "recover", "--data", server.data)
    server.start()
    wait_for(lambda: "Nothing is wrong" in tarn(server.client_environment, "status"), "the lost node to be rebuilt")
    verify(server.client_environment, user)
    server.kill()

    shutil.rmtree(server.data / "metadata")
    assert f"as of {file['time']}" in tarn(os.environ, "cluster", "recover", "--data", server.data, "--from", saved)
    verify(server.start().client_environment, user)


class Cluster:
    """Three peers on loopback."""

    def __init__(self, folder):
        sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(6)]
        addresses = [f"127.0.0.1:{each.getsockname()[1]}" for each in sockets]
        for each in sockets:
            each.close()
        self.folder, self.peers, self.endpoints, self.processes = folder, addresses[:3], addresses[3:], {}
        self.environment = os.environ | {
            "TARN_CLUSTER_SECRET": random.randbytes(32).hex(), "AWS_ENDPOINT_URL": f"http://{self.endpoints[1]}",
            "TARN_ROOT_ACCESS_KEY": "root", "TARN_ROOT_SECRET_KEY": "root-secret",
            "AWS_ACCESS_KEY_ID": "root", "AWS_SECRET_ACCESS_KEY": "root-secret"}

    def flags(self, node):
        return ["--data", self.folder / str(node), "--cluster-listen", self.peers[node],
                "--peers", ",".join(self.peers)]

    def start(self, *nodes):
        for node in nodes:
            with (self.folder / f"{node}.log").open("wb") as log:
                self.processes[node] = subprocess.Popen(
                    [TARN, "node", *self.flags(node), "--listen", self.endpoints[node]],
                    env=self.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def await_output(self, text, *nodes):
        def said(node):
            output = (self.folder / f"{node}.log").read_text()
            assert self.processes[node].poll() is None, output
            return text in output

        wait_for(lambda: all(map(said, nodes)), f"'{text}'", seconds=180)

    def kill(self, *nodes):
        for node in nodes:
            process = self.processes.pop(node)
            process.kill()
            process.wait()
            print((self.folder / f"{node}.log").read_text())  # shown if the test failed

    def recover(self, node):
        return run(TARN, "cluster", "recover", *self.flags(node), environment=self.environment, check=False)


@pytest.fixture
def cluster(tmp_path):
    made = Cluster(tmp_path)
    yield made
    made.kill(*made.processes)


def test_a_cluster(cluster):
    cluster.start(0, 1, 2)
    cluster.await_output("is ready", 0, 1, 2)
    user = fill(cluster.environment)
    backup = json.loads(tarn(cluster.environment, "backup", "now", "--json"))
    assert backup["copies"] == 2
    cluster.kill(0, 1, 2)

    # One host is lost altogether, and one member survives, which is too few.
    shutil.rmtree(cluster.folder / "0")
    shutil.rmtree(cluster.folder / "1/metadata")
    cluster.start(1, 2)
    cluster.await_output("is waiting", 1, 2)
    assert f"{cluster.peers[2]} still holds metadata" in cluster.recover(0).stderr.decode()
    cluster.kill(2)
    (cluster.folder / "2/metadata").rename(cluster.folder / "2/metadata.old")
    cluster.start(2)
    cluster.await_output("tarn cluster recover", 2)

    recovered = cluster.recover(0)
    assert recovered.returncode == 0 and b"Recovered store" in recovered.stdout, recovered.stderr
    cluster.start(0)
    cluster.await_output("is ready", 0, 1, 2)
    wait_for(lambda: "Nothing is wrong" in tarn(cluster.environment, "status"), "the lost host to be rebuilt", 180)
    verify(cluster.environment, user)
    # The other members have copied what was recovered.
    cluster.kill(0)
    assert contents(client(cluster.environment), "data--snap-v1") == OBJECTS
