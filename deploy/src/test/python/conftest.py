import os
import random
import time
import uuid

import pytest
from harness import AWKWARD_NAMES, MIB, Minio, Server, isolate_environment, make_certificate


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="sync a JDK, Python's library and a 5 GiB file")


def pytest_configure():
    isolate_environment()


@pytest.fixture
def new_server(tmp_path):
    """Makes servers, not yet started, that are killed when the test ends."""
    servers = []

    def make(*flags, **options):
        folder = tmp_path / f"server-{len(servers)}"
        folder.mkdir()
        servers.append(Server(folder, *flags, **options))
        return servers[-1]

    yield make
    for server in servers:
        if server.process:
            server.kill()
            print(server.output())  # shown if the test failed


@pytest.fixture(scope="session", params=["http", "https"])
def server(request, tmp_path_factory):
    """A running server that tests share."""
    folder = tmp_path_factory.mktemp(request.param)
    shared = Server(folder)
    if request.param == "https":
        shared = Server(folder, "--tls-cert", "cert.pem", "--tls-key", "key.pem", certificate=make_certificate(folder))
    try:
        banner = shared.start().output()
        assert shared.endpoint.startswith(request.param + "://")
        yield shared
        assert shared.output() == banner, "ordinary work should log nothing"
    finally:
        shared.kill()


@pytest.fixture
def minio(tmp_path_factory):
    """A running MinIO, which the test may kill and start again."""
    peer = Minio(tmp_path_factory.mktemp("minio"))
    try:
        yield peer.start()
    finally:
        peer.kill()


@pytest.fixture
def s3(server):
    return server.s3()


@pytest.fixture
def bucket(s3):
    name = f"test-{uuid.uuid4()}"
    s3.create_bucket(Bucket=name)
    return name


@pytest.fixture
def pipeline(server, bucket):
    """The environment of a user who may write to the bucket, and to no other."""
    return server.add_user("pipeline", bucket)


@pytest.fixture
def tree(tmp_path):
    """A folder of files with awkward names. One is large enough for a multipart upload."""
    folder = tmp_path / "up"
    rng = random.Random(1)
    for name, size in zip(AWKWARD_NAMES, [0, 1, 70_000, 4096, 20 * MIB + 1], strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(rng.randbytes(size))
        # S3 lists whole seconds, so a file uploaded in the second it was written would look newer than its copy.
        os.utime(folder / name, (time.time() - 60,) * 2)
    return folder
