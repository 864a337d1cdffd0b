"""The stores that Tarn is measured beside, each in a scratch folder.

Their programs are conda-forge's. One that is not on the PATH is installed in ~/.cache/tarn-bench on first use.
"""

import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import common

sys.path.append(str(common.ROOT / "deploy/src/test/python/faults"))

from botocore.exceptions import BotoCoreError, ClientError
from cluster import ACCESS_KEY, PATIENCE, S3_PORT, SECRET_KEY, Cluster, Node
from harness import MIB, Minio, Peer, Server, free_port, program, wait_for

BUCKET = "bench"
PACKAGES = {"minio": "minio-server", "weed": "seaweedfs", "garage": "garage"}
MINIO_SETTLE_SECONDS = 20  # a cluster takes small writes some seconds before all its drives have joined


class MinioWithParity(Minio):
    def start(self) -> Self:
        return super().start("data{1...6}", MINIO_STORAGE_CLASS_STANDARD="EC:2")


class SeaweedFs(Peer):
    def start(self) -> Self:
        keys = {"accessKey": self.ACCESS_KEY, "secretKey": self.SECRET_KEY}
        (self.folder / "s3.json").write_text(
            json.dumps({"identities": [{"name": "root", "credentials": [keys], "actions": ["Admin"]}]}))
        self.spawn(program("weed"), "server", "-dir=.", "-ip=127.0.0.1", "-s3", "-s3.config=s3.json",
                   f"-s3.port={self.port}", *(f"-{part}.port={free_port()}" for part in ("master", "volume", "filer")),
                   "-s3.port.iceberg=0", "-master.telemetry=false", "-volume.max=500", "-master.volumeSizeLimitMB=4096",
                   *(["-s3.cert.file=cert.pem", "-s3.key.file=key.pem"] if self.certificate else []))
        return self


class Garage(Peer):
    def start(self) -> Self:
        (self.folder / "garage.toml").write_text(f"""
            metadata_dir = "{self.folder}/metadata"
            data_dir = "{self.folder}/data"
            replication_factor = 1
            compression_level = "none"
            rpc_bind_addr = "127.0.0.1:{free_port()}"
            rpc_secret = "{self.SECRET_KEY}"
            s3_api = {{ s3_region = "us-east-1", api_bind_addr = "127.0.0.1:{self.port}" }}
            """)
        garage = [program("garage"), "--config", self.folder / "garage.toml"]

        def command(*words: str) -> str:
            return subprocess.check_output([*garage, *words], stderr=subprocess.DEVNULL, text=True)

        self.spawn(*garage, "server", RUST_LOG="error")
        self.wait_until(lambda: command("status"))
        command("layout", "assign", "--zone", "here", "--capacity", "100G", command("node", "id", "--quiet")[:16])
        command("layout", "apply", "--version", "1")
        command("key", "import", "--yes", self.ACCESS_KEY, self.SECRET_KEY)
        command("key", "allow", "--create-bucket", self.ACCESS_KEY)
        return self


PEERS = {"minio-ec": ("MinIO, 4+2 like Tarn", "minio", MinioWithParity),
         "minio": ("MinIO, one copy", "minio", Minio),
         "seaweedfs": ("SeaweedFS, one copy, not synced", "weed", SeaweedFs),
         "garage": ("Garage, one copy, not synced", "garage", Garage)}
STORES = ["tarn", *PEERS]


def installed(name: str) -> Path:
    if not (path := program(name)).exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", path.parents[1], "-c", "conda-forge", PACKAGES[name]],
                       check=True)
    return path


def takes_writes(s3: Any) -> bool:
    with contextlib.suppress(BotoCoreError, ClientError):
        if not s3.list_buckets()["Buckets"]:
            s3.create_bucket(Bucket=BUCKET)
        return bool(s3.put_object(Bucket=BUCKET, Key="probe", Body=bytes(MIB)))
    return False


@contextlib.contextmanager
def running(store: str, tls: bool = False) -> Iterator[Server | Peer]:
    """One of STORES, with BUCKET made. This process's AWS variables are aimed at it. Garage has no TLS."""
    if store == "tarn":
        with common.running(tls=tls) as server:
            server.s3().create_bucket(Bucket=BUCKET)
            yield server
        return
    _, name, kind = PEERS[store]
    installed(name)
    common.isolate_environment()
    with common.scratch() as folder:
        peer = kind(folder, tls)
        try:
            s3 = peer.start().s3()
            wait_for(lambda: peer.process.poll() is not None or takes_writes(s3), store, PATIENCE)
            assert peer.process.poll() is None, peer.log.read_text()
            os.environ.update(peer.client_environment)
            yield peer
        finally:
            peer.kill()


@contextlib.contextmanager
def running_cluster(store: str, *more_roles: str) -> Iterator[Cluster]:
    """Four nodes of Tarn or MinIO, with a disk and an S3 endpoint each, and two data and two parity shards."""
    if os.geteuid() != 0:
        sys.exit("a cluster needs root, to make network namespaces")
    common.prepare()
    with common.scratch() as folder, contextlib.closing(Cluster(folder, "--scheme", "rs-2-2")) as cluster:
        if store == "Tarn":
            cluster.add(*["metadata,storage,gateway"] * 3, "storage,gateway", *more_roles)
            cluster.start().wait_whole()
        else:
            start_minio([cluster.new_node() for _ in range(4)])
        for node in cluster.having("gateway"):
            wait_for(lambda: not node.is_running() or takes_writes(node.s3()), f"{store} to answer", PATIENCE)
            assert node.is_running(), node.output()
        yield cluster
    os.sync()


def start_minio(nodes: list[Node]) -> None:
    for node in nodes:
        node.roles = ["gateway"]
        node.words = [installed("minio"), "server", "--address", f":{S3_PORT}",
                      *(f"{each.endpoint}{each.data}" for each in nodes)]
        node.environment |= Minio.SETTINGS | dict(
            MINIO_ROOT_USER=ACCESS_KEY, MINIO_ROOT_PASSWORD=SECRET_KEY, MINIO_STORAGE_CLASS_STANDARD="EC:2")
        node.start()
    time.sleep(MINIO_SETTLE_SECONDS)
