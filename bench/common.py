"""What the scripts here share: a server in a scratch folder, load on it, and figures beside their targets."""

import argparse
import contextlib
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT / "deploy/src/test/python"), str(ROOT / "examples/pytorch")]

from harness import TARN, Server, isolate_environment, make_certificate

Side = TypeVar("Side")


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))  # so that it cleans up
    with tempfile.TemporaryDirectory(prefix="tarn-bench-") as folder:
        yield Path(folder)


def prepare() -> None:
    """Drops the user's own settings from the environment, and builds Tarn if need be."""
    isolate_environment()
    subprocess.run([TARN, "--version"], check=True, stdout=subprocess.DEVNULL)


@contextlib.contextmanager
def running(*flags: str, tls: bool = False) -> Iterator[Server]:
    """A server on its defaults. This process's AWS variables are aimed at it."""
    prepare()
    with scratch() as folder:
        flags += ("--tls-cert", "cert.pem", "--tls-key", "key.pem") if tls else ()
        server = Server(folder, *flags, certificate=make_certificate(folder) if tls else None,
                        TARN_CACHE_LISTEN="127.0.0.1:0")
        try:
            os.environ.update(server.start().client_environment)
            yield server
        finally:
            if server.process:
                server.kill()


class Data(NamedTuple):
    bucket: str
    name: str
    objects: int
    size: int


class Result(NamedTuple):
    rate: float
    p99_ms: float


def add_generator_option(parser: argparse.ArgumentParser, required: bool = False) -> None:
    parser.add_argument(
        "--generator", type=lambda path: Path(path).resolve(), metavar="PROGRAM", required=required,
        help="a lighter client than tarn bench. It is given PORT ACCESS SECRET put|get BUCKET PREFIX KEYS SIZE"
             " CONNECTIONS SECONDS, and prints JSON with done, seconds and p99_ms")


class Load:
    """A client at work on the store that the AWS variables name. With no time given, it writes its data and ends.

    The operation is put, or on keys that exist, get or overwrite.
    """

    def __init__(self, generator: Path | None, operation: str, data: Data, connections: int,
                 seconds: float | None = None, *, warmup: float = 3, environment: Mapping[str, str] = os.environ,
                 prefix: Sequence[str] = ()) -> None:
        reuse, operation = operation != "put", "put" if operation == "overwrite" else operation
        words: list[object]
        if generator:
            words = [generator, urlsplit(environment["AWS_ENDPOINT_URL"]).port, environment["AWS_ACCESS_KEY_ID"],
                     environment["AWS_SECRET_ACCESS_KEY"], operation, *data, connections, seconds or 86_400]
        else:
            words = [TARN, "bench", operation, data.bucket, "--json", "--name", data.name, "--connections", connections]
            words += ["--reuse"] if reuse else ["--keep", "--size", data.size]
            words += ["--seconds", seconds, "--warmup", warmup] if seconds else ["--objects", data.objects]
        self.process = subprocess.Popen([*prefix, *map(str, words)], env=environment, stdout=subprocess.PIPE)

    def result(self) -> Result:
        """Waits for it."""
        output = self.process.communicate()[0]
        if self.process.returncode:
            sys.exit("the load failed")
        line = json.loads(output.splitlines()[0])
        if "done" in line:
            return Result(line["done"] / max(line["seconds"], 0.001), line["p99_ms"])
        return Result(line["objectsPerSecond"], line["p99Micros"] / 1000)


def cpu_seconds(*process_ids: int) -> float:
    """What the processes have used so far, in user and kernel mode."""
    stats = [Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split() for each in process_ids]
    return sum(int(fields[11]) + int(fields[12]) for fields in stats) / os.sysconf("SC_CLK_TCK")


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


def print_table(table: dict[str, dict[str, tuple[float, str]]], stores: list[str]) -> None:
    """As Markdown. A cell is a speed and the text to show for it."""
    print("| |", " | ".join(stores), "| Tarn over the best peer |")
    print("|---" + "|--:" * (len(stores) + 1) + "|")
    for name, cells in table.items():
        best = max((speed for store, (speed, _) in cells.items() if store != "tarn"), default=0)
        ratio = f"{cells['tarn'][0] / best:.2f}" if best and "tarn" in cells else ""
        if cells:
            texts = [cells[store][1] if store in cells else "" for store in stores]
            print(f"| {name} |", " | ".join(texts), f"| {ratio} |")
