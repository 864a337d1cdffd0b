"""What clients see while nodes and disks are gone."""

import contextlib
import random
import shutil
import time

import pytest
from botocore.exceptions import ClientError
from cluster import eventually
from dataset import Dataset
from harness import wait_for


def test_nine_nodes_read_with_any_three_gone(new_cluster, seed):
    cluster = new_cluster()
    gateway, *storage = cluster.add("metadata,gateway", *["storage"] * 9)
    cluster.start().wait_whole()
    assert cluster.status()["scheme"] == "rs-6-3"
    data, rng = Dataset(gateway.s3()), random.Random(seed)

    rng.shuffle(storage)
    for triple in storage[:3], storage[3:6], storage[6:], rng.sample(storage, 3):
        with contextlib.ExitStack() as faults:
            for node in triple:
                faults.enter_context(node.paused())
            data.verify(gateway.s3())
        cluster.wait_whole(check=True)  # which also waits until the gateway itself has heard from them again
    for node in rng.sample(storage, 3):
        node.stop()
    data.verify(gateway.s3())


def test_six_nodes_go_on_without_the_leader_and_another(new_cluster, seed, capsys):
    cluster = new_cluster()
    *_, gateway, first, second = cluster.add(*["metadata,storage"] * 3, "storage,gateway", "storage", "storage")
    cluster.start().wait_whole()
    s3 = gateway.s3(retries=True)
    data = Dataset(s3)

    for node in eventually(cluster.leader, "a leader"), random.Random(seed).choice([first, second]):
        node.stop()
    start = time.monotonic()
    s3.put_object(Bucket=data.bucket, Key="first", Body=b"after the loss")
    with capsys.disabled():
        print(f"\nThe first write after the loss took {time.monotonic() - start:.1f} s")
    data.add(s3)
    data.verify(s3)
    wait_for(lambda: eventually(cluster.status, "the status")["problems"], "the loss to be reported")


def test_with_no_quorum_clients_are_told_why(new_cluster):
    cluster = new_cluster()
    gateway, *others = cluster.add("metadata,storage,gateway", "metadata,storage", "metadata,storage")
    cluster.start().wait_whole()
    s3 = gateway.s3()
    data = Dataset(s3)

    with others[0].paused(), others[1].paused():
        for attempt in data.add, data.verify:
            with pytest.raises(ClientError, match="majority|storage (node|host)|nodes") as refusal:
                attempt(s3)
            assert refusal.value.response["ResponseMetadata"]["HTTPStatusCode"] == 503
        assert "majority" in str(refusal.value)
    cluster.wait_whole(check=True)
    data.add(s3)
    data.verify(s3)


def test_a_server_with_six_disks_survives_losing_two(new_cluster, seed):
    server = new_cluster().add_server()
    disks = [server.data] + [server.folder / f"disk-{number}" for number in range(2, 7)]
    for disk in disks[1:]:
        server.words += ["--data", disk]
    data = Dataset(server.start().wait_ready().s3())

    server.stop()
    for disk in disks[0], random.Random(seed).choice(disks[1:]):
        shutil.rmtree(disk)
    s3 = server.start().wait_ready().s3()
    data.add(s3)
    data.verify(s3)
