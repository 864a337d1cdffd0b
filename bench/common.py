"""What the scripts here share: a server in a scratch folder, `tarn bench`, and figures beside their targets."""

import contextlib
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT / "deploy/src/test/python"), str(ROOT / "examples/pytorch")]

from harness import TARN, Server, isolate_environment

Side = TypeVar("Side")


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))  # so that it cleans up
    with tempfile.TemporaryDirectory(prefix="tarn-bench-") as folder:
        yield Path(folder)


@contextlib.contextmanager
def running(*flags: str) -> Iterator[Server]:
    """A server on its defaults. This process's AWS variables are aimed at it."""
    isolate_environment()
    subprocess.run([TARN, "--version"], check=True, stdout=subprocess.DEVNULL)  # builds, if need be
    with scratch() as folder:
        server = Server(folder, *flags, TARN_CACHE_LISTEN="127.0.0.1:0")
        try:
            os.environ.update(server.start().client_environment)
            yield server
        finally:
            if server.process:
                server.kill()


def tarn(*words: object) -> list[dict[str, Any]]:
    output = subprocess.check_output([TARN, *map(str, words), "--json"])
    return [json.loads(line) for line in output.splitlines()]


def make_data(server: Server, bucket: str, objects: int, size: int = 4096) -> None:
    server.s3().create_bucket(Bucket=bucket)
    tarn("bench", "put", bucket, "--objects", objects, "--size", size, "--connections", 128, "--name", "data", "--keep")


def on_data(operation: str, bucket: str, *flags: object) -> dict[str, Any]:
    """The last result of `tarn bench` on what `make_data` made."""
    return tarn("bench", operation, bucket, "--name", "data", "--reuse", *flags)[-1]


def alternate(measure: Callable[[Side], float], sides: list[Side], rounds: int) -> list[float]:
    """Each side's median. The order turns round each time, so that warm-up and drift favour no side."""
    figures: list[list[float]] = [[] for _ in sides]
    measure(sides[0])  # or the baseline alone would meet a cold server
    order = list(range(len(sides)))
    for _ in range(rounds):
        for place in order:
            figures[place].append(measure(sides[place]))
        order.reverse()
    return [statistics.median(side) for side in figures]


def show(what: str, value: float, unit: str, least: float | None = None, most: float | None = None) -> None:
    target = ""
    if least is not None:
        target = f"at least {least:g}: {'met' if value >= least else 'MISSED'}"
    if most is not None:
        target = f"at most {most:g}: {'met' if value <= most else 'MISSED'}"
    print(f"{what:<58}{value:>12,.{0 if value >= 1000 else 2}f} {unit:<4}{target}".rstrip(), flush=True)
