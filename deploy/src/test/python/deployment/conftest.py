import os
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "faults"))

import lab  # noqa: E402
from container import Image, Names  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--archive", help="the release archive to test")


@pytest.fixture(scope="session", autouse=True)
def names(tmp_path_factory):
    """Also cuts the tests off from every network, so that no tool can find a real cluster or registry."""
    os.umask(0o022)
    lab.enter()
    os.environ.update(KUBECONFIG=os.devnull, DOCKER_CONFIG=str(tmp_path_factory.mktemp("docker")))
    return Names(tmp_path_factory.mktemp("names"))


@pytest.fixture(scope="session")
def release(request, tmp_path_factory):
    """The unpacked archive. Every file under test comes from it."""
    folder = tmp_path_factory.mktemp("release")
    lab.run("tar", "-xzf", request.config.getoption("archive"), "-C", folder)
    unpacked, = folder.iterdir()
    return unpacked


@pytest.fixture(scope="session")
def built_image(release, tmp_path_factory):
    root = tmp_path_factory.mktemp("image")
    root.chmod(0o755)
    return Image(release, root)


@pytest.fixture
def image(built_image):
    """Its containers are killed when the test ends."""
    yield built_image
    while built_image.started:
        container = built_image.started.pop()
        container.process.kill()
        container.process.wait()
        print(container.output()[-2000:])  # shown if the test failed
