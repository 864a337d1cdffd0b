"""Hosts and disks on one machine, and the ways to hurt them. Needs root.

The process first moves into network and mount namespaces of its own. The bridge, the hosts' namespaces and the mounts
exist only there, so runs cannot meet each other or the machine's network, and the kernel clears it all away when the
process ends, however it ends. Clients sit on the bridge and reach every host: faults are between hosts.
"""

import collections
import contextlib
import ctypes
import errno
import fcntl
import functools
import itertools
import os
import struct
import subprocess
import sys
from pathlib import Path

HUB = "10.77.0.254"
HOSTS = "10.77.0.0/25"
NOBODY = "02:00:00:00:00:00"
MTU = 65000  # few packets, for the sake of delay.py
CLONE_NEWNS, CLONE_NEWNET = 0x20000, 0x40000000
EXT4_IOC_SHUTDOWN, NO_LOG_FLUSH = 0x8004587D, 2
DIES_WITH_US = ["setpriv", "--pdeathsig", "KILL"]  # with the starting thread, so start from the main one


def run(*words):
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    assert result.returncode == 0, f"{words}: {result.stderr}"


def ip(commands, *flags):
    """Runs commands that semicolons separate."""
    subprocess.run(["ip", *flags, "-batch", "-"], input=commands.replace(";", "\n") + "\n", text=True, check=True)


@functools.cache
def enter():
    """Call it before starting any thread."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS | CLONE_NEWNET):
        raise PermissionError(f"making network namespaces needs root: {os.strerror(ctypes.get_errno())}")
    run("mount", "--make-rprivate", "/")
    os.makedirs("/run/netns", exist_ok=True)
    for folder in "/run/netns", "/dev/shm":  # libfaketime leaves files in the second
        run("mount", "-t", "tmpfs", "tmpfs", folder)
    for setting, value in {"ip_forward": 1, "conf/all/rp_filter": 0, "conf/default/rp_filter": 0}.items():
        Path("/proc/sys/net/ipv4", setting).write_text(str(value))
    # A bridge with no address of its own takes that of a port, and changes it as ports come and go.
    ip(f"link set lo up; link add hub address 02:00:00:00:00:fe mtu {MTU} up type bridge; addr add {HUB}/24 dev hub")


class Host:
    _numbers = itertools.count(1)

    def __init__(self):
        enter()
        self.number = next(self._numbers)
        self.name, self.ip = f"host{self.number}", f"10.77.0.{self.number}"
        self._unheard_by = collections.Counter()  # cuts may overlap
        self.prefix = [*DIES_WITH_US, "nsenter", f"--net=/run/netns/{self.name}"]
        ip(f"netns add {self.name}; link add {self.name} mtu {MTU} type veth peer eth0 mtu {MTU} netns {self.name};"
           f"link set {self.name} master hub up")
        self._ip(f"link set lo up; link set eth0 up; addr add {self.ip}/24 dev eth0")

    def _ip(self, commands):
        ip(commands, "-netns", self.name)

    @contextlib.contextmanager
    def _added(self, kind, entries):
        self._ip(";".join(f"{kind} add {entry}" for entry in entries))
        try:
            yield
        finally:
            self._ip(";".join(f"{kind} del {entry}" for entry in entries))

    @contextlib.contextmanager
    def muted(self, others):
        """Its packets to the others vanish: they go to an Ethernet address that nobody has."""
        self._unheard_by.update(others)
        try:
            self._ip(";".join(f"neigh replace {other.ip} lladdr {NOBODY} nud permanent dev eth0" for other in others))
            yield
        finally:
            self._unheard_by.subtract(others)
            self._ip(";".join(f"neigh del {other.ip} dev eth0" for other in others if not self._unheard_by[other]))

    def barred(self, others, ports):
        """It cannot call these ports of the others, though they can call it."""
        return self._added("rule", [f"to {other.ip} ipproto tcp dport {ports} prohibit" for other in others])

    @contextlib.contextmanager
    def delayed(self, seconds):
        """Its packets to other hosts go by way of delay.py, which adds this much to each round trip."""
        device, table = f"slow{self.number}", 1000 + self.number
        command = [*DIES_WITH_US, sys.executable, Path(__file__).with_name("delay.py"), device, str(seconds)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as relay:
            try:
                assert relay.stdout.readline(), "the relay did not start"
                ip(f"link set {device} mtu {MTU} txqueuelen 10000 up; route add default dev {device} table {table};"
                   f"rule add from {self.ip} iif hub table {table}")
                with self._added("route", [f"{HOSTS} via {HUB}"]):
                    yield
                ip(f"rule del table {table}")
            finally:
                relay.kill()


@contextlib.contextmanager
def partition(side, other_side):
    with contextlib.ExitStack() as cuts:
        for hosts, others in (side, other_side), (other_side, side):
            for host in hosts:
                cuts.enter_context(host.muted(others))
        yield


class Disk:
    """An ext4 file system of its own, kept in memory, which can fill up and lose power."""

    def __init__(self, folder):
        enter()
        self.folder = folder
        self.image = Path("/dev/shm", str(folder).replace("/", "-"))
        folder.mkdir(parents=True)
        run("mkfs.ext4", "-q", "-m0", "-b4096", "-Elazy_itable_init=1,lazy_journal_init=1", self.image, "8G")
        self._mount()

    def _mount(self):
        run("mount", "-o", "loop,discard,noinit_itable", self.image, self.folder)

    def remove(self):
        run("umount", "--lazy", self.folder)
        self.image.unlink()

    def cut_power(self):
        """Loses what was not synced. Its process must be dead."""
        assert self.folder.is_mount(), "that would shut down the machine's own file system"
        root = os.open(self.folder, os.O_RDONLY)
        fcntl.ioctl(root, EXT4_IOC_SHUTDOWN, struct.pack("I", NO_LOG_FLUSH))
        os.close(root)
        run("umount", self.folder)
        self._mount()

    @contextlib.contextmanager
    def full(self):
        filler = self.folder / "filler"
        with filler.open("wb") as file:
            try:
                os.posix_fallocate(file.fileno(), 0, self.image.stat().st_size)  # keeps what it got before failing
            except OSError as error:
                assert error.errno == errno.ENOSPC
        try:
            yield
        finally:
            filler.unlink()
