"""Acknowledged bytes outlive crashes and damaged node folders, and wrong bytes are never served."""

import contextlib
import itertools
import random
import shutil
import subprocess
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from botocore.exceptions import BotoCoreError
from harness import MIB, ROOT, digests, wait_for


@pytest.fixture(scope="module")
def tree(request, tmp_path_factory):
    """Real files and one large one."""
    folder = tmp_path_factory.mktemp("tree")
    library = Path(sysconfig.get_path("stdlib"))
    sources, large_mib = [library / "email", library / "json"], 40
    if request.config.getoption("full"):
        jdk = subprocess.check_output(
            ["bash", "-c", '. deploy/src/main/lib/find-java.sh; find_java java; echo -n "$JAVA_HOME"'], cwd=ROOT, text=True)
        sources, large_mib = [Path(jdk), library], 5 * 1024
    for source in sources:
        shutil.copytree(source, folder / source.name, ignore=dangling_links)
    rng = random.Random(1)
    with (folder / "large.bin").open("wb") as file:
        for _ in range(large_mib):
            file.write(rng.randbytes(MIB))
    yield folder, digests(folder)
    shutil.rmtree(folder)


def dangling_links(folder, names):
    return [name for name in names if not Path(folder, name).exists()]


def corrupt(node):
    """Overwrites a few bytes in every 64 KiB of every file."""
    rng = random.Random(2)
    for path in filter(Path.is_file, node.rglob("*")):
        with path.open("r+b") as file:
            size = path.stat().st_size
            for start in range(0, size, 64 << 10):
                file.seek(rng.randrange(start, min(start + (64 << 10), size)))
                file.write(rng.randbytes(min(16, size - file.tell())))


@pytest.mark.parametrize("damage, nodes", [(shutil.rmtree, "12"), (corrupt, "36"), (shutil.rmtree, "135")])
def test_sync_after_a_crash_and_damage(new_server, tree, tmp_path, damage, nodes):
    source, expected = tree
    server = new_server().start()

    def download(check):
        (tmp_path / "down").mkdir()
        result = server.aws("s3", "sync", "--only-show-errors", "s3://tree", tmp_path / "down", check=check)
        found = digests(tmp_path / "down")
        shutil.rmtree(tmp_path / "down")
        return result, found

    server.aws("s3", "mb", "s3://tree")
    server.aws("s3", "sync", "--only-show-errors", source, "s3://tree")
    assert download(check=True)[1] == expected

    server.kill()
    for node in nodes:
        damage(server.data / "nodes" / node)
    server.start()
    result, found = download(check=len(nodes) <= 2)
    assert found.items() <= expected.items(), "wrong bytes were served"
    assert (found == expected) == (result.returncode == 0), "a file is missing, with no error"
    assert server.s3().head_object(Bucket="tree", Key="large.bin")["ContentLength"] > 0


def test_kill_under_load_loses_nothing_acknowledged(new_server):
    server = new_server().start()
    server.s3().create_bucket(Bucket="load")
    numbers, acknowledged = itertools.count(), []

    def body(key):
        rng = random.Random(key)
        return rng.randbytes(rng.choice([0, 100, 4096, 4096, 50_000, 200_000, 5 * MIB + 1]))

    def write_until_killed(s3):
        with contextlib.suppress(BotoCoreError):
            while True:
                key = str(next(numbers))
                s3.put_object(Bucket="load", Key=key, Body=body(key))
                acknowledged.append(key)

    for goal in [50, 100, 150]:
        with ThreadPoolExecutor(8) as pool:
            writers = [pool.submit(write_until_killed, s3) for s3 in [server.s3()] * 8]
            try:
                wait_for(lambda: len(acknowledged) >= goal or any(writer.done() for writer in writers), "writes")
            finally:
                server.kill()
        for writer in writers:
            writer.result()
        assert len(acknowledged) >= goal
        server.start()

    s3 = server.s3()
    stored = set(s3.get_paginator("list_objects_v2").paginate(Bucket="load").search("Contents[].Key"))
    assert stored >= set(acknowledged)
    for key in stored:  # one that was cut off may be there too, but only whole
        assert s3.get_object(Bucket="load", Key=key)["Body"].read() == body(key), key


def test_a_narrower_scheme_leaves_older_objects_their_parity(new_server):
    body = random.Random(3).randbytes(20 * MIB)
    server = new_server(TARN_SCHEME="rs-6-3").start()
    server.s3().create_bucket(Bucket="wide")
    server.s3().put_object(Bucket="wide", Key="k", Body=body)
    server.stop()

    for node in "12":
        shutil.rmtree(server.data / "nodes" / node)
    server.environment["TARN_SCHEME"] = "rs-4-2"
    assert server.start().s3().get_object(Bucket="wide", Key="k")["Body"].read() == body
