import subprocess
import uuid

import pytest
from harness import Server, isolate_environment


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
        subprocess.run(
            "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=tarn -addext subjectAltName=IP:127.0.0.1"
            " -keyout key.pem -out cert.pem".split(), cwd=folder, check=True, capture_output=True)
        shared = Server(folder, "--tls-cert", "cert.pem", "--tls-key", "key.pem", certificate=folder / "cert.pem")
    try:
        banner = shared.start().output()
        assert shared.endpoint.startswith(request.param + "://")
        yield shared
        assert shared.output() == banner, "ordinary work should log nothing"
    finally:
        shared.kill()


@pytest.fixture
def s3(server):
    return server.s3()


@pytest.fixture
def bucket(s3):
    name = f"test-{uuid.uuid4()}"
    s3.create_bucket(Bucket=name)
    return name
