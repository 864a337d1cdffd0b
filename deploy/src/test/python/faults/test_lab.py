"""The faults are real: a run that survives them has survived something."""

import errno
import os
import socket
import subprocess
import sys
import time

import pytest
from harness import wait_for
from lab import Disk, Host, partition

DIAL = """import socket, sys, time
start = time.monotonic()
socket.create_connection((sys.argv[1], 7000), float(sys.argv[2]))
print(time.monotonic() - start)"""


def dial(caller, called, patience=30):
    """The seconds that connecting took, or None."""
    result = subprocess.run([*caller.prefix, sys.executable, "-c", DIAL, called.ip, str(patience)], capture_output=True)
    return None if result.returncode else float(result.stdout)


@pytest.fixture
def pair():
    hosts = Host(), Host()
    listen = "import socket, signal; held = socket.create_server(('', 7000)); print(flush=True); signal.pause()"
    listeners = [subprocess.Popen([*host.prefix, sys.executable, "-c", listen], stdout=subprocess.PIPE) for host in hosts]
    for listener in listeners:
        listener.stdout.readline()
    yield hosts
    for listener in listeners:
        listener.kill()
        listener.communicate()


def test_network_faults_come_and_go(pair):
    a, b = pair
    with partition([a], [b]):
        assert not dial(a, b, patience=0.3) and not dial(b, a, patience=0.3)
        socket.create_connection((a.ip, 7000), 30).close()
    with a.barred([b], "7000-7001"):
        assert not dial(a, b) and dial(b, a)
    with a.delayed(0.2):
        assert dial(a, b) >= 0.2 and dial(b, a) >= 0.2
    assert dial(a, b) and dial(b, a)


def test_a_disk_fills_up_and_forgets_what_was_not_synced(tmp_path):
    disk = Disk(tmp_path / "disk")
    with disk.full(), pytest.raises(OSError) as refusal:
        (disk.folder / "more").write_bytes(bytes(1 << 20))
    assert refusal.value.errno == errno.ENOSPC
    with (disk.folder / "file").open("wb", buffering=0) as file:
        file.write(b"synced")
        os.fsync(file.fileno())
        file.write(b" and not")
    disk.cut_power()
    assert (disk.folder / "file").read_bytes() == b"synced"
    disk.remove()


def test_a_clock_jumps(new_cluster):
    node = new_cluster(fake_clocks=True).add_server().start().wait_ready()

    def its_lead():
        return node.date().timestamp() - time.time()

    with node.clock_moved(-86_400):
        wait_for(lambda: its_lead() < -80_000, "the clock to go back")
    wait_for(lambda: its_lead() > -100, "the clock to return")
