"""Runs `./tarn server` as a real process, with clients that know of no other endpoint."""

import contextlib
import hashlib
import json
import os
import random
import re
import shlex
import shutil
import signal
import socket
import subprocess
import time
import uuid
from pathlib import Path

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

ROOT = Path(__file__).resolve().parents[4]
TARN = ROOT / "tarn"
MIB = 1 << 20
AWKWARD_NAMES = ["empty", "a b+c&d=e%20f?.txt", "données/模型 😀.bin", "deep/er/and/deeper/<x>'\"", "~tilde;#"]


def isolate_environment():
    """Keeps the user's own keys, endpoints, proxies and settings out of every test."""
    for name in list(os.environ):
        if re.fullmatch("(AWS|TARN|MC|RCLONE|FSSPEC|HADOOP|S3)_.*|.*JAVA(_TOOL)?_OPTIONS", name):
            del os.environ[name]
    os.environ.update(
        AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull, BOTO_CONFIG=os.devnull,
        AWS_EC2_METADATA_DISABLED="true", AWS_PAGER="", NO_PROXY="*", no_proxy="*")


def wait_for(condition, what, seconds=60):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def free_port():
    """One below the ephemeral range, where no connection takes it. SeaweedFS needs port + 10000 too."""
    while True:
        port = random.SystemRandom().randrange(11_000, 20_000)
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)), \
                socket.create_server(("127.0.0.1", port + 10_000)):
            return port


def program(name):
    """Another store's program: on the PATH, or where the benchmarks install it."""
    cache = os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")
    return Path(shutil.which(name) or Path(cache, "tarn-bench", name, "bin", name))


def make_certificate(folder):
    """Writes cert.pem and key.pem for 127.0.0.1, and returns the first."""
    subprocess.run(
        "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=tarn -addext subjectAltName=IP:127.0.0.1"
        " -keyout key.pem -out cert.pem".split(), cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem"


def error_of(call, **arguments):
    """The `Error` part of the reply to a boto3 call that must fail."""
    try:
        call(**arguments)
    except ClientError as refusal:
        return refusal.response["Error"]
    raise AssertionError("the call succeeded")


def digests(folder):
    """The SHA-256 of each file below a folder, by relative path."""
    found = {}
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("rb") as file:
                found[path.relative_to(folder)] = hashlib.file_digest(file, "sha256").hexdigest()
    return found


def keys_of(s3, bucket):
    return list(s3.get_paginator("list_objects_v2").paginate(Bucket=bucket).search("Contents[].Key || `[]`"))


def run(*words, environment, check=True, stdin=None):
    """Runs a client, and returns what it printed."""
    command = list(map(str, words))
    result = subprocess.run(command, env=environment, input=stdin, capture_output=True)
    assert not check or result.returncode == 0, \
        f"{shlex.join(command)}\n{(result.stdout[-8000:] + result.stderr[-2000:]).decode(errors='replace')}"
    return result


def run_tarn(*words, **environment):
    """Runs a command that ends by itself."""
    return subprocess.run([TARN, *words], env=os.environ | environment, capture_output=True, text=True, timeout=60)


class Server:
    """One data folder and the process on it. Each start takes a new port, so ask for new clients after it."""

    def __init__(self, folder, *flags, data=None, certificate=None, **environment):
        self.folder = folder
        self.data = data or folder / "tarn-data"
        self.flags = ["--data", data, *flags] if data else flags
        self.certificate = certificate
        self.environment = os.environ | {"TARN_LISTEN": "127.0.0.1:0"} | environment
        self.log = folder / "server.log"
        self.process = None

    def start(self, command=None):
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                command or [TARN, "server", *self.flags], cwd=self.folder, env=self.environment,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
        # The clients get their settings as a user's do: from the lines that the banner says to paste.
        lines = wait_for(self._lines_to_paste, "the banner")
        listing = subprocess.check_output(["bash", "-ec", lines + "env -0"], env=self.environment, text=True)
        self.client_environment = dict(entry.split("=", 1) for entry in listing.split("\0") if entry)
        if self.certificate:
            self.client_environment["AWS_CA_BUNDLE"] = str(self.certificate)
        self.endpoint = self.client_environment["AWS_ENDPOINT_URL"]
        return self

    def _lines_to_paste(self):
        assert self.process.poll() is None, self.output()
        found = re.search(r"terminal:\n\n(.*\n)  aws s3 ls\n.*does not survive", self.output(), re.DOTALL)
        return found and found[1]

    def output(self):
        return self.log.read_text()

    def cache_endpoint(self):
        return re.search(r"Cache endpoint.*?: (\S+)", self.output())[1]

    def stop(self, how=signal.SIGTERM):
        """Returns the exit status."""
        self.process.send_signal(how)
        return self.process.wait(timeout=60)

    def kill(self):
        self.stop(signal.SIGKILL)

    def s3(self, secret=None, **config):
        """A boto3 client. It does not retry, so that no failure is hidden."""
        return boto3.client(
            "s3", endpoint_url=self.endpoint, region_name="us-east-1",
            aws_access_key_id=self.client_environment["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=secret or self.client_environment["AWS_SECRET_ACCESS_KEY"],
            verify=self.client_environment.get("AWS_CA_BUNDLE"),
            config=Config(retries={"total_max_attempts": 1}, **config))

    def aws(self, *words, check=True, stdin=None):
        """Runs the AWS CLI, likewise with no retries, and returns what it printed."""
        return run("aws", *words, environment=self.client_environment | {"AWS_MAX_ATTEMPTS": "1"},
                   check=check, stdin=stdin)

    def add_user(self, work, *buckets):
        """The clients' environment, with the keys of a new user who does this kind of work."""
        flags = [f"--bucket={bucket}" for bucket in buckets]
        added = run(TARN, "user", "add", f"{work}-{uuid.uuid4()}", "--as", work, *flags, "--json",
                    environment=self.client_environment)
        user = json.loads(added.stdout)
        return self.client_environment | {
            "AWS_ACCESS_KEY_ID": user["accessKey"], "AWS_SECRET_ACCESS_KEY": user["secretKey"]}


class Peer:
    """Another store on loopback. It comes back on the same port, with the same data."""

    ACCESS_KEY, SECRET_KEY = "GK" + "ab12" * 6, "cd34" * 16  # Garage takes no other shape

    def __init__(self, folder, tls=False):
        self.folder = folder
        self.log = folder / "server.log"
        self.process = None
        self.port = free_port()
        self.endpoint = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.certificate = make_certificate(folder) if tls else None
        self.client_environment = os.environ | {
            "AWS_ENDPOINT_URL": self.endpoint, "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": self.ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": self.SECRET_KEY}
        if tls:
            self.client_environment["AWS_CA_BUNDLE"] = str(self.certificate)

    def spawn(self, *words, **environment):
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                list(map(str, words)), cwd=self.folder, env={"HOME": str(self.folder)} | environment,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def wait_until(self, succeeds):
        """Repeats a call until it raises no client's error."""
        def attempt():
            assert self.process.poll() is None, self.log.read_text()
            with contextlib.suppress(BotoCoreError, ClientError, subprocess.CalledProcessError):
                succeeds()
                return True
            return False

        wait_for(attempt, type(self).__name__, seconds=120)
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait(timeout=60)

    s3 = Server.s3


class Minio(Peer):
    KEYS = {"TARN_REMOTE_ACCESS_KEY": Peer.ACCESS_KEY, "TARN_REMOTE_SECRET_KEY": Peer.SECRET_KEY}
    SETTINGS = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CI_CD": "1"}  # the last allows the root disk

    def start(self, drives="data", **settings):
        certs = self.folder / "certs"
        if self.certificate:
            certs.mkdir(exist_ok=True)
            shutil.copy(self.certificate, certs / "public.crt")
            shutil.copy(self.folder / "key.pem", certs / "private.key")
        self.spawn(program("minio"), "server", "--address", f"127.0.0.1:{self.port}", "--certs-dir", certs,
                   self.folder / drives, MINIO_ROOT_USER=self.ACCESS_KEY, MINIO_ROOT_PASSWORD=self.SECRET_KEY,
                   **self.SETTINGS, **settings)
        return self.wait_until(self.s3().list_buckets)

    def register(self, server, name):
        """Makes it a remote of a Tarn server."""
        run(TARN, "remote", "add", name, "--url", self.endpoint, environment=server.client_environment | self.KEYS)
