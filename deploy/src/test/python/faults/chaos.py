"""Seeded faults, in rounds.

A round has one lasting fault, and meanwhile a run of brief ones, two at a time. Only lasting faults destroy anything,
never more than the scheme survives, and the cluster must be whole again before the next. Brief faults may take the
quorum for a moment, but writes have to succeed again after each pair.

The seed fixes the faults and their targets, except for who leads. It cannot fix how the processes interleave.
"""

import collections
import contextlib
import random
import time

from cluster import CLUSTER_PORT, PATIENCE, Refused, eventually
from harness import wait_for
from lab import partition

PARITY = 2
HOLD_SECONDS = [0.5, 1, 1, 2, 2, 3, 6]  # on both sides of an election's timeout
LEASE_SECONDS = 80  # by when a silent writer's lease has been taken away


class Chaos:
    def __init__(self, cluster, load, seed):
        self.cluster, self.load, self.rng = cluster, load, random.Random(seed)
        self.counts = collections.Counter()
        self.spared = []  # from brief faults
        self.deck = []

    def round(self, lasting, pairs):
        with lasting():
            for _ in range(pairs):
                self.brief_pair()
        self.spared = []
        self.say("waiting for the cluster to heal")
        self.cluster.start().wait_whole(check=True)

    def say(self, text):
        print(f"{time.strftime('%T')} {self.load.now():7.1f} {text}", flush=True)

    def record(self, fault, *targets):
        self.counts[fault.__name__] += 1
        self.say(f"{fault.__name__} {' '.join(map(str, targets))}")

    def targets(self):
        return [node for node in self.cluster.nodes if node not in self.spared]

    def draw(self):
        """From a shuffled deck, so that a short run meets every kind too."""
        if not self.deck:
            self.deck = [self.kill, self.power_cut, self.pause, self.pause, self.isolate, self.isolate, self.split,
                         self.mute, self.bar, self.delay, self.clock_jump, self.clock_jump, self.full_disk]
            self.rng.shuffle(self.deck)
        return self.deck.pop()

    def brief_pair(self):
        first, second = self.draw(), self.draw()
        if {first, second} & {self.kill, self.power_cut}:
            for node in self.targets():  # or a slow machine would never have them all up
                node.wait_ready()
        node, other = self.rng.sample(self.targets(), 2)
        manager = self.rng.choice(["namespace", "namespace", "containers", None, None])
        if manager and (leader := self.leader(manager)) in self.targets():
            node, other = leader, node if leader is other else other
        with first(node):
            self.record(first, node, f"(leads {manager})" if manager else "")
            time.sleep(self.rng.random() / 2)
            with second(other):
                self.record(second, other)
                time.sleep(self.rng.choice(HOLD_SECONDS))
        written = self.load.counts["put_hot"]
        wait_for(lambda: self.load.counts["put_hot"] > written + 1 or self.load.wrongs, "writes to go on", PATIENCE)
        assert not self.load.wrongs, "\n".join(self.load.wrongs[:20])

    def leader(self, manager):
        asked = next(node for node in self.targets() if "gateway" in node.roles and node.is_ready())
        with contextlib.suppress(Refused):
            return self.cluster.leader(manager, asked, timeout=2)

    def others(self, *nodes):
        return [node.host for node in self.cluster.nodes if node not in nodes]

    # Brief faults

    @contextlib.contextmanager
    def kill(self, node):
        assert node.is_running(), f"{node} ended by itself:\n{node.output()[-3000:]}"
        node.stop()
        yield
        node.start()

    @contextlib.contextmanager
    def power_cut(self, node):
        with self.kill(node):
            node.disk.cut_power()
            yield

    def pause(self, node):
        return node.paused()

    def isolate(self, node):
        return partition([node.host], self.others(node))

    def split(self, node):
        side = {node, self.rng.choice(self.targets())}
        return partition([member.host for member in side], self.others(*side))

    def mute(self, node):
        return node.host.muted(self.rng.sample(self.others(node), 2))

    def bar(self, node):
        return node.host.barred(self.others(node), f"{CLUSTER_PORT}-{CLUSTER_PORT + 1}")

    def delay(self, node):
        return node.host.delayed(self.rng.choice([0.05, 0.2, 1]))

    def clock_jump(self, node):
        """Most are small enough for the node to go on accepting its clients' signatures."""
        return node.clock_moved(self.rng.choice([-1, 1]) * self.rng.choice([20, 600, 600, 3 * 86_400]))

    def full_disk(self, node):
        return node.disk.full()

    # Lasting faults

    @contextlib.contextmanager
    def corrupt_disks(self):
        """Under running processes: overwritten bytes, and files cut short or gone."""
        rng = random.Random(self.rng.random())  # the number of files must not steer later faults
        for node in self.rng.sample(self.cluster.having("storage"), PARITY):
            shards = sorted(node.data.glob("nodes/*/*.shard"))
            self.record(self.corrupt_disks, node, f"({len(shards)} shards)")
            for path in shards:
                with contextlib.suppress(FileNotFoundError):
                    corrupt(path, rng)
        yield

    @contextlib.contextmanager
    def wipe(self):
        """A metadata member, with the shards that it has too."""
        node = self.rng.choice(self.cluster.having("metadata")[:3])
        self.record(self.wipe, node)
        with self.kill(node):
            node.wipe()
        yield

    @contextlib.contextmanager
    def add_member(self):
        node, = self.cluster.add("metadata")
        self.record(self.add_member, node.start())
        yield

    @contextlib.contextmanager
    def remove_member(self):
        node = self.cluster.having("metadata")[-1]
        self.record(self.remove_member, node)
        eventually(lambda: self.cluster.admin("remove", target=node.address), "the removal")
        self.cluster.discard(node)
        yield

    @contextlib.contextmanager
    def drain(self):
        node = self.rng.choice(self.cluster.having("storage"))
        self.record(self.drain, node)
        eventually(lambda: self.cluster.admin("drain", target=node.address), "the drain to start")
        yield
        self.cluster.start().wait_drained(node)
        eventually(lambda: self.cluster.admin("resume", target=node.address), "the drain to end")

    @contextlib.contextmanager
    def blackout(self):
        self.record(self.blackout)
        for node in self.cluster.nodes:
            node.process.kill()
        for node in self.cluster.nodes:
            node.stop()
            node.disk.cut_power()
        self.cluster.start()
        yield

    @contextlib.contextmanager
    def long_pause(self):
        """The writer wakes to find its containers sealed and its shards rebuilt elsewhere."""
        node = self.rng.choice([node for node in self.cluster.having("gateway") if "metadata" not in node.roles])
        self.record(self.long_pause, node)
        self.spared = [node]
        end = time.monotonic() + LEASE_SECONDS
        with node.paused():
            yield
            time.sleep(max(0, end - time.monotonic()))


def corrupt(path, rng):
    how = rng.choice(["overwrite", "overwrite", "truncate", "delete"])
    size = path.stat().st_size
    with path.open("r+b") as file:
        if how == "overwrite":
            for start in range(0, size - 16, 64 << 10):
                file.seek(rng.randrange(start, min(start + (64 << 10), size - 16)))
                file.write(rng.randbytes(16))
        elif how == "truncate":
            file.truncate(rng.randint(0, size))
        else:
            path.unlink()
