"""What bench/scale and bench/soak share: a server on a given data folder, and what it uses."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from common import Server

BUCKET = "bench"


@contextlib.contextmanager
def serving(folder: Path, data: Path, *flags: str) -> Iterator[Server]:
    folder.mkdir(exist_ok=True)
    server = Server(folder, *flags, data=data, TARN_CACHE_LISTEN="127.0.0.1:0")
    try:
        yield server.start()
    finally:
        if server.process:
            server.kill()


def memory_mib(server: Server, field: str) -> float:
    """VmRSS is what is resident now, and VmHWM the most so far."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1024


def disk_bytes(*folders: Path) -> int:
    total = 0
    for path in (path for folder in folders for path in folder.rglob("*")):
        with contextlib.suppress(FileNotFoundError):  # the server is deleting files
            total += 512 * path.stat().st_blocks
    return total
