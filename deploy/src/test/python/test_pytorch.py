"""The PyTorch example, with real workers. `./verify pytorch` runs it."""

import io
import random
import re
import shlex
import subprocess
import sys
import tarfile

import pytest
from harness import ROOT, run_tarn

EXAMPLE = ROOT / "examples/pytorch"
sys.path.insert(0, str(EXAMPLE))

from tarn_data import BatchedSamples, Samples, clients, files_in

NAMES = [f"{number}.bin" for number in range(150)] + ["long" * 40, "naïve + 100%", "back\\slash"]
SAMPLES = {
    f"train/{number % 2}/{name}": bytes([255 * (number % 2)] * 32) + random.Random(number).randbytes(32)
    for number, name in enumerate(NAMES)}


@pytest.fixture(scope="module")
def snapshot(server):
    """Pinned, and no longer what the live bucket holds."""
    s3 = server.s3()
    s3.create_bucket(Bucket="data")
    for key, body in (SAMPLES | {"train/": b"", "other": b""}).items():
        s3.put_object(Bucket="data", Key=key, Body=body)
    for command in re.findall(r"tarn (snapshot .*)", (EXAMPLE / "train.py").read_text()):
        result = run_tarn(*shlex.split(command), **server.client_environment)
        assert result.returncode == 0, result.stderr
    s3.put_object(Bucket="data", Key="train/0/0.bin", Body=b"changed since")
    return "data--snap-v1"


@pytest.fixture(autouse=True)
def settings(server, monkeypatch):
    for name, value in server.client_environment.items():
        if name.startswith("AWS_"):
            monkeypatch.setenv(name, value)
    clients.cache_clear()


def pair(key, data):
    return key, data


@pytest.mark.parametrize("kind", [Samples, BatchedSamples])
def test_forked_workers_read_each_sample_once_an_epoch_in_a_new_order(server, snapshot, kind):
    from torch.utils.data import DataLoader

    samples = kind(server.cache_endpoint(), snapshot, "train/", pair)
    loader = DataLoader(
        samples, batch_size=16, shuffle=True, num_workers=2, collate_fn=list, multiprocessing_context="fork")
    first, second = ([sample for batch in loader for sample in batch] for _ in range(2))
    assert sorted(first) == sorted(second) == sorted(SAMPLES.items())
    assert first != second


def test_the_script_learns(server, snapshot):
    output = subprocess.check_output(
        [sys.executable, EXAMPLE / "train.py", snapshot, "--endpoint", server.cache_endpoint()], text=True)
    first, _, last = map(float, re.findall(r"loss (\S+)", output))
    assert last < first


def test_a_missing_key_fails_the_batch(server, snapshot):
    samples = BatchedSamples(server.cache_endpoint(), snapshot, "train/", pair)
    samples.keys[1] = "gone"
    with pytest.raises(OSError, match="NoSuchKey"):
        samples.__getitems__([0, 1])


def test_every_cut_of_a_tar_is_noticed():
    files = {"empty": b"", "zeros": bytes(2048), "long" * 40: b"x" * 513}
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
        length = tar.offset + 1024
    assert files_in(buffer.getvalue()[:length]) == list(files.values())
    for cut in range(length):
        with pytest.raises(OSError, match="cut short"):
            files_in(buffer.getvalue()[:cut])
