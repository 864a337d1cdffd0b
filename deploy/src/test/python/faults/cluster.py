"""Tarn processes, each on a host of its own."""

import contextlib
import email.utils
import glob
import http.client
import json
import math
import os
import shutil
import signal
import subprocess
import time

import boto3
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.credentials import Credentials
from harness import ROOT, wait_for
from lab import Disk, Host

TARN = ROOT / "deploy/target/unpacked/bin/tarn"  # ./tarn would build again if the source changed during a run
ACCESS_KEY, SECRET_KEY = "lab-root", "lab-root-secret"
S3_PORT, CACHE_PORT, CLUSTER_PORT = 9000, 9001, 7000
PATIENCE = 180  # seconds; ample for a busy machine, and only a failing test waits so long


class Refused(Exception):
    """An admin call got an error, or no answer."""


class Node:
    """`words` and `environment` may be changed between starts."""

    def __init__(self, folder, own_disk, environment):
        self.host = Host()
        self.address = f"{self.host.ip}:{CLUSTER_PORT}"
        self.folder = folder / self.host.name
        self.folder.mkdir()
        self.disk = Disk(self.folder / "disk") if own_disk else None
        self.data = self.folder / "disk/data"
        self.log = self.folder / "log"
        self.clock = self.folder / "clock"
        self.clock.write_text("+0")
        self.words, self.roles = [], []
        self.environment = environment | {"FAKETIME_TIMESTAMP_FILE": str(self.clock)}
        self.process, self._log_start, self._pauses = None, 0, []

    def __repr__(self):
        return self.host.name

    def start(self):
        with self.log.open("ab") as log:
            log.write(time.strftime("--- started at %T\n").encode())
            log.flush()
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                [*self.host.prefix, *map(str, self.words)], env=os.environ | self.environment, cwd=self.folder,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
        return self

    def output(self):
        """Since the last start."""
        return self.log.read_bytes()[self._log_start:].decode(errors="replace")

    def is_running(self):
        return self.process is not None and self.process.poll() is None

    def is_ready(self):
        assert self.is_running(), f"{self} ended by itself:\n{self.output()[-3000:]}"
        return "is ready" in self.output()

    def wait_ready(self):
        wait_for(self.is_ready, f"{self} to be ready", PATIENCE)
        return self

    def refusal(self):
        """Starts a process that must give up, and returns what it said."""
        assert self.start().process.wait(PATIENCE) != 0
        assert "is ready" not in self.output()
        return self.output()

    def stop(self, how=signal.SIGKILL):
        if self.process:
            self.process.send_signal(how)
            self.process.wait(PATIENCE)
        self.process = None

    def wipe(self):
        shutil.rmtree(self.data)

    @contextlib.contextmanager
    def paused(self):
        self._pauses.append([time.monotonic(), math.inf])
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._pauses[-1][1] = time.monotonic()
            self.process.send_signal(signal.SIGCONT)

    def paused_seconds(self):
        return sum(min(end, time.monotonic()) - start for start, end in self._pauses)

    @contextlib.contextmanager
    def clock_moved(self, seconds):
        def move(offset):
            draft = self.clock.with_suffix(".new")
            draft.write_text(f"{offset:+}")
            draft.replace(self.clock)

        move(seconds)
        try:
            yield
        finally:
            move(0)

    def date(self):
        return email.utils.parsedate_to_datetime(self._send("GET", "/")[0].headers["date"])

    @property
    def port(self):
        return CACHE_PORT if self.roles == ["cache"] else S3_PORT

    @property
    def endpoint(self):
        return f"http://{self.host.ip}:{self.port}"

    def s3(self, retries=False):
        """With `retries` it has boto3's defaults; without, no failure is hidden."""
        return boto3.client(
            "s3", endpoint_url=self.endpoint, region_name="us-east-1",
            aws_access_key_id=ACCESS_KEY, aws_secret_access_key=SECRET_KEY,
            config=None if retries else Config(retries={"total_max_attempts": 1}, read_timeout=PATIENCE))

    def _send(self, method, path, body=b"", timeout=PATIENCE):
        request = AWSRequest(method, self.endpoint + path, data=body)
        S3SigV4Auth(Credentials(ACCESS_KEY, SECRET_KEY), "s3", "us-east-1").add_auth(request)
        with contextlib.closing(http.client.HTTPConnection(self.host.ip, self.port, timeout)) as connection:
            connection.request(method, path, body, dict(request.headers))
            reply = connection.getresponse()
            return reply, reply.read()

    def admin(self, call, timeout=PATIENCE, **fields):
        """The lines of the answer. It spares the start of a JVM that a command costs."""
        try:
            reply, body = self._send("POST", f"/_tarn/v1/{call}", json.dumps(fields).encode(), timeout)
        except (OSError, http.client.HTTPException) as error:
            raise Refused(f"{call} on {self}: {error!r}") from error
        lines = [json.loads(line) for line in body.splitlines()]
        if reply.status != 200 or lines[-1].get("type") == "error":
            raise Refused(f"{call} on {self}: {lines[-1]}")
        return lines

    def client_environment(self):
        return os.environ | {
            "AWS_ENDPOINT_URL": self.endpoint, "AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}

    def tarn(self, *words):
        return subprocess.run(
            [TARN, *words], env=self.client_environment(), capture_output=True, text=True, timeout=PATIENCE)


def eventually(attempt, what):
    """Returns the first result of an attempt that is not refused."""
    deadline, told = time.monotonic() + PATIENCE, time.monotonic()
    while True:
        try:
            return attempt()
        except Refused as refusal:
            assert time.monotonic() < deadline, f"gave up waiting for {what}: {refusal}"
            if time.monotonic() - told > 10:
                told = time.monotonic()
                print(f"{time.strftime('%T')} still waiting for {what}: {str(refusal)[:500]}", flush=True)
            time.sleep(0.2)


class Cluster:
    def __init__(self, folder, *flags, own_disks=False, fake_clocks=False, **environment):
        """The flags are for every `tarn node`."""
        self.folder, self.flags, self.own_disks = folder, flags, own_disks
        self.nodes, self.peers = [], []
        self.environment = {
            "TARN_CLUSTER_SECRET": f"the secret of {folder.name}, long enough",
            "TARN_ROOT_ACCESS_KEY": ACCESS_KEY, "TARN_ROOT_SECRET_KEY": SECRET_KEY} | environment
        if fake_clocks:
            self.environment |= {
                "LD_PRELOAD": glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")[0], "FAKETIME_CACHE_DURATION": "1",
                # Only the wall clock jumps. Without the second, the JVM's timed waits return at once and it spins.
                "FAKETIME_DONT_FAKE_MONOTONIC": "1", "FAKETIME_FORCE_MONOTONIC_FIX": "0", "NO_FAKE_STAT": "1"}

    def new_node(self):
        self.nodes.append(Node(self.folder, self.own_disks, self.environment))
        return self.nodes[-1]

    def add_server(self, *flags):
        """A `tarn server`, not yet started."""
        node = self.new_node()
        node.roles = ["gateway"]
        node.words = [TARN, "server", "--data", node.data, "--listen", f"0.0.0.0:{S3_PORT}", *flags]
        return node

    def add(self, *roles):
        """One `tarn node` for each list of roles, not yet started. The first call names the peers."""
        nodes = [self.new_node() for _ in roles]
        self.peers = self.peers or [node.address for node, its in zip(nodes, roles) if "metadata" in its]
        for node, its in zip(nodes, roles):
            self.assign(node, its)
        return nodes

    def assign(self, node, roles):
        node.roles = roles.split(",")
        node.words = [TARN, "node", "--data", node.data, "--roles", roles, "--cluster-listen", node.address,
                      "--peers", ",".join(self.peers), *self.flags]
        if "gateway" in node.roles:
            node.words += ["--listen", f"0.0.0.0:{S3_PORT}"]
        if "cache" in node.roles:
            node.words += ["--cache-listen", f"0.0.0.0:{CACHE_PORT}"]

    def start(self):
        """Starts what is not running, and waits for all."""
        for node in self.nodes:
            if not node.process:
                node.start()
        for node in self.nodes:
            node.wait_ready()
        return self

    def discard(self, node):
        node.stop()
        if node.disk:
            node.disk.remove()
        self.nodes.remove(node)

    def close(self):
        for node in list(self.nodes):
            self.discard(node)

    def having(self, role):
        return [node for node in self.nodes if role in node.roles]

    def admin(self, call, **fields):
        """Through the first gateway that runs."""
        return next(node for node in self.having("gateway") if node.is_running()).admin(call, **fields)

    def status(self):
        return self.admin("status")[0]

    def leader(self, manager="namespace", asked=None, timeout=PATIENCE):
        for member in (asked or self).admin("status", timeout=timeout)[0]["managers"][manager]:
            for node in self.nodes:
                if member["leader"] and member["address"] == node.address:
                    return node
        raise Refused(f"the {manager} manager has no leader")

    def wait_whole(self, check=False):
        """Until every member is in and every shard in place; with `check`, until every page reads well too."""
        def attempt():
            for node in self.nodes:
                assert not node.process or node.is_ready()
            status = self.status()
            if status["problems"] or not status["complete"] or status["backlog"]["degraded"]:
                raise Refused(status["problems"] or status)
            expected = sorted(node.address for node in self.having("metadata"))
            for members in status["managers"].values():
                if sorted(member["address"] for member in members if member["reachable"]) != expected:
                    raise Refused(members)
            if check and (findings := [line for line in self.admin("check", deep=True) if line["type"] == "finding"]):
                raise Refused(findings)

        eventually(attempt, "the cluster to be whole")

    def wait_drained(self, node):
        def attempt():
            records = [record for record in self.status()["nodes"] if record["address"] == node.address]
            if not records or any(record["shards"] for record in records):
                raise Refused(records)

        eventually(attempt, f"{node} to be drained")
