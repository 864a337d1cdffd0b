"""Clients that race on a few keys, write others once, take snapshots, and note what they are told."""

import collections
import contextlib
import hashlib
import itertools
import math
import random
import threading
import time
from dataclasses import dataclass

from botocore.exceptions import BotoCoreError, ClientError, EndpointConnectionError
from harness import MIB
from history import ANY, Step, explain, first_violation

BUCKET = "load"
HOT_KEYS = [f"hot/{number}" for number in range(8)]
SIZES = {100: 40, 5000: 36, 100_000: 16, 700_000: 6, 4 * MIB: 2}  # the most bytes, and how often
HANG_SECONDS = 60
REST_SECONDS = 0.15  # between a client's requests, on average: the servers need the cores too
# Refusals that a fault can cause. Only the first is sure to have changed nothing.
SKEWED, OUTAGES = "RequestTimeTooSkewed", (503, 507)


def content(name, size):
    return (name.encode() + b" " + random.Random(name).randbytes(size))[:max(size, len(name))]


class NoAnswer(Exception):
    def __init__(self, may_have_happened):
        self.may_have_happened = may_have_happened


@dataclass
class Snapshot:
    name: str
    start: float
    end: float
    listing: dict | None = None
    doomed: bool = False


class Load:
    """Runs while it is entered. `verify` then reads everything once more and judges the whole history."""

    def __init__(self, seed, gateways, caches=(), clients_each=2):
        self.origin = time.monotonic()
        self.steps = collections.defaultdict(list)
        self.values = {}  # by ETag: the name and size that give the content
        self.kept, self.snapshots, self.wrongs = [], [], []
        self.counts = collections.Counter()
        self.slowest = 0
        self.lock = threading.Lock()
        self.stopping = threading.Event()
        nodes = [*gateways, *caches] * clients_each
        self.clients = [Client(self, node, number, seed, node in gateways) for number, node in enumerate(nodes)]
        self.threads = [threading.Thread(target=client.run, daemon=True) for client in self.clients]
        self.clients[0].s3.create_bucket(Bucket=BUCKET)

    def now(self):
        return time.monotonic() - self.origin

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, failure, *_):
        self.stopping.set()
        for thread in [] if failure else self.threads:
            thread.join()

    def note(self, key, step):
        with self.lock:
            self.steps[key].append(step)

    def count(self, what):
        with self.lock:
            self.counts[what] += 1

    def require(self, condition, otherwise):
        if not condition:
            self.wrongs.append(f"at {self.now():.3f}: {otherwise}")

    def verify(self):
        """The cluster must be well by now: each of these reads has to succeed."""
        readers = itertools.cycle(self.clients)
        for key in HOT_KEYS + self.kept:
            next(readers).get(key)
        for snapshot in self.snapshots:
            if not snapshot.doomed:
                next(readers).list_snapshot(snapshot)
                for key in snapshot.listing:
                    next(readers).get_from_snapshot(snapshot, key)
        for key, steps in self.steps.items():
            if violation := first_violation(steps):
                self.wrongs.append(f"{key} is not linearizable:\n{explain(steps, violation)}")
        assert not self.wrongs, "\n".join(self.wrongs[:20])


class Client:
    """Stays with one node, so that a stuck node holds up no other's clients."""

    def __init__(self, load, node, number, seed, writes):
        self.load, self.node, self.s3 = load, node, node.s3()
        self.rng = random.Random(f"{seed} {number}")
        self.names = (f"{number}-{count}" for count in itertools.count())
        self.last_seen = {}
        self.mix = {self.get_hot: 25, self.get_kept: 8, self.list_hot: 6, self.read_snapshot: 10}
        if writes:
            self.mix |= {self.put_hot: 15, self.put_if: 15, self.put_kept: 6, self.delete: 6, self.snapshot: 1}

    def run(self):
        while not self.load.stopping.wait(self.rng.uniform(0, 2 * REST_SECONDS)):
            action, = self.rng.choices(list(self.mix), list(self.mix.values()))
            try:
                action()
                self.load.count(action.__name__)
            except NoAnswer:
                self.load.count("no answer")
                self.load.stopping.wait(0.3)
            except Exception as error:
                self.load.require(False, f"{action.__name__} on {self.node}: {error!r}")

    @contextlib.contextmanager
    def request(self):
        """Yields the time, watches for a hang, and turns what a fault may cause into NoAnswer."""
        start, paused = self.load.now(), self.node.paused_seconds()
        try:
            yield start
        except ClientError as error:
            if code(error) == SKEWED or error.response["ResponseMetadata"]["HTTPStatusCode"] in OUTAGES:
                raise NoAnswer(code(error) != SKEWED) from error
            raise
        except BotoCoreError as error:
            raise NoAnswer(not isinstance(error, EndpointConnectionError)) from error
        finally:
            seconds = self.load.now() - start - (self.node.paused_seconds() - paused)
            self.load.slowest = max(self.load.slowest, seconds)
            self.load.require(seconds < HANG_SECONDS, f"a request to {self.node} hung for {seconds:.0f} s")

    def note(self, key, start, what, end=None, **effect):
        self.load.note(key, Step(start, end or self.load.now(), by=f"{what} on {self.node}", **effect))

    def write(self, key, call, value, finds=ANY, **arguments):
        start = self.load.now()
        try:
            with self.request():
                call(Bucket=BUCKET, Key=key, **arguments)
            self.note(key, start, "write", finds=finds, writes=value)
            self.last_seen[key] = value
        except NoAnswer as failure:
            if failure.may_have_happened:
                self.note(key, start, "write", math.inf, finds=finds, writes=value)
            raise
        except ClientError as error:
            if code(error) == "PreconditionFailed" and finds != ANY:
                self.note(key, start, "refused write", finds=finds, differs=True)
            elif code(error) == "NoSuchKey" and "IfMatch" in arguments:
                self.note(key, start, "refused write", finds=None)
            else:
                raise

    def put(self, key, finds=ANY, **condition):
        most, = self.rng.choices(list(SIZES), list(SIZES.values()))
        recipe = next(self.names) + ".", self.rng.randint(most // 4, most)
        body = content(*recipe)
        etag = f'"{hashlib.md5(body).hexdigest()}"'
        self.load.values[etag] = recipe
        self.write(key, self.s3.put_object, etag, finds, Body=body, **condition)

    def put_hot(self):
        self.put(self.rng.choice(HOT_KEYS))

    def put_if(self):
        key = self.rng.choice(HOT_KEYS)
        seen = self.get(key) if self.rng.random() < 0.7 else self.last_seen.get(key)
        self.put(key, seen, **({"IfMatch": seen} if seen else {"IfNoneMatch": "*"}))

    def put_kept(self):
        key = f"kept/{next(self.names)}"
        self.load.kept.append(key)
        self.put(key)

    def delete(self):
        self.write(self.rng.choice(HOT_KEYS), self.s3.delete_object, None)

    def fetch(self, bucket, key):
        """The ETag, or None. Each piece is compared as it comes, so an answer that breaks off is checked too."""
        try:
            with self.request():
                reply = self.s3.get_object(Bucket=bucket, Key=key)
                rest = memoryview(content(*self.load.values[reply["ETag"]]))
                for piece in reply["Body"].iter_chunks(1 << 16):
                    self.load.require(rest[:len(piece)] == piece, f"{self.node} served wrong bytes of {bucket}/{key}")
                    rest = rest[len(piece):]
                self.load.require(not rest, f"{self.node} served too little of {bucket}/{key}")
                return reply["ETag"]
        except self.s3.exceptions.NoSuchKey:
            return None

    def get(self, key):
        start = self.load.now()
        self.last_seen[key] = self.fetch(BUCKET, key)
        self.note(key, start, "get", finds=self.last_seen[key])
        return self.last_seen[key]

    def get_hot(self):
        self.get(self.rng.choice(HOT_KEYS))

    def get_kept(self):
        self.get(self.rng.choice(self.load.kept or HOT_KEYS))

    def listing(self, bucket):
        with self.request():
            found = self.s3.list_objects_v2(Bucket=bucket, Prefix="hot/").get("Contents", [])
        keys = [entry["Key"] for entry in found]
        self.load.require(keys == [key for key in HOT_KEYS if key in keys], f"{self.node} listed {keys}")
        return {entry["Key"]: entry["ETag"] for entry in found}

    def list_hot(self):
        start = self.load.now()
        listing = self.listing(BUCKET)
        for key in HOT_KEYS:
            self.note(key, start, "list", finds=listing.get(key))

    def snapshot(self):
        name = f"{BUCKET}--snap-{next(self.names)}"
        with self.request() as start:
            self.s3.create_bucket(Bucket=name)
        snapshot = Snapshot(name, start, self.load.now())
        self.load.snapshots.append(snapshot)
        self.list_snapshot(snapshot)
        victim = self.rng.choice(self.load.snapshots)
        with self.load.lock:
            if victim.doomed or victim is snapshot:
                return
            victim.doomed = True
        with self.request():
            self.s3.delete_bucket(Bucket=victim.name)

    def list_snapshot(self, snapshot):
        """The first listing is a read of every key, made while the snapshot was taken. Later ones must equal it."""
        with self.unless_deleted(snapshot):
            listing = self.listing(snapshot.name)
            if snapshot.listing is None:
                snapshot.listing = listing
                for key in HOT_KEYS:
                    self.note(key, snapshot.start, snapshot.name, snapshot.end, finds=listing.get(key))
            self.load.require(listing == snapshot.listing, f"{snapshot} changed on {self.node} to {listing}")

    def get_from_snapshot(self, snapshot, key):
        with self.unless_deleted(snapshot):
            etag = self.fetch(snapshot.name, key)
            self.load.require(etag == snapshot.listing.get(key), f"{key} of {snapshot} is {etag} on {self.node}")

    def read_snapshot(self):
        if live := [snapshot for snapshot in self.load.snapshots if not snapshot.doomed]:
            snapshot = self.rng.choice([live[-1], self.rng.choice(live)])
            if snapshot.listing is None or self.rng.random() < 0.3:
                self.list_snapshot(snapshot)
            else:
                self.get_from_snapshot(snapshot, self.rng.choice(HOT_KEYS))

    @contextlib.contextmanager
    def unless_deleted(self, snapshot):
        try:
            yield
        except self.s3.exceptions.NoSuchBucket:
            self.load.require(snapshot.doomed, f"{snapshot.name} is missing on {self.node}")


def code(error):
    return error.response["Error"]["Code"]
