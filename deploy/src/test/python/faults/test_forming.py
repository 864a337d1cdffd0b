"""How nodes become a cluster, and which are kept out."""

import functools
import shutil
import signal

from cluster import PATIENCE
from dataset import Dataset
from harness import wait_for


def test_nodes_start_in_any_order_and_strangers_are_refused(new_cluster):
    cluster = new_cluster()
    gateway, *members = cluster.add("gateway", *["metadata,storage"] * 3)
    for node in gateway, members[2]:
        node.start()
        wait_for(lambda: "waiting" in node.output().lower(), f"{node} to say what it waits for", PATIENCE)
        assert not node.is_ready()
    cluster.start().wait_whole()
    data = Dataset(gateway.s3())

    stranger, = cluster.add("storage")
    stranger.environment["TARN_CLUSTER_SECRET"] = "the secret of some other cluster"
    assert "TARN_CLUSTER_SECRET is not the one" in stranger.refusal()
    cluster.discard(stranger)

    elsewhere = new_cluster().add_server().start().wait_ready()
    Dataset(elsewhere.s3())
    elsewhere.stop()
    foreign, = cluster.add("storage")
    shutil.copytree(elsewhere.data / "nodes/1", foreign.data / "nodes/1")
    before = sorted(foreign.data.glob("nodes/1/*"))
    assert f"{foreign.data}/nodes/1 belongs to store" in foreign.refusal()
    assert sorted(foreign.data.glob("nodes/1/*")) == before

    assert sorted(node["address"] for node in cluster.status()["nodes"]) == sorted(node.address for node in members)
    data.verify(gateway.s3())


def test_a_server_grows_into_a_cluster_that_can_do_without_it(new_cluster):
    cluster = new_cluster()
    first = cluster.add_server()
    data = Dataset(first.start().wait_ready().s3())
    first.stop(signal.SIGTERM)

    cluster.peers = [first.address]
    cluster.assign(first, "metadata,storage,gateway")
    gateway, *_ = cluster.add("metadata,storage,gateway", "metadata,storage", "metadata,storage")
    cluster.start()
    data.add(gateway.s3(retries=True))
    data.verify(gateway.s3(retries=True))
    cluster.wait_whole()

    assert gateway.tarn("cluster", "drain", first.address).returncode == 0
    cluster.wait_drained(first)
    removal = gateway.tarn("cluster", "remove", first.address)
    assert removal.returncode == 0, removal.stderr
    cluster.discard(first)
    cluster.wait_whole(check=True)
    data.add(gateway.s3())
    data.verify(gateway.s3())


def test_the_caches_of_a_group_fetch_a_dataset_once(new_cluster):
    cluster = new_cluster()
    store, *caches = cluster.add("metadata,storage,gateway", "cache", "cache")
    store.words += ["--scheme", "rs-1-0"]
    for node in caches:
        node.words += ["--cache-size", "256MiB", "--cache-group", "trainers"]
    cluster.start()
    data = Dataset(store.s3())
    for _ in range(3):
        data.add(store.s3())
    store.s3().create_bucket(Bucket=(snapshot := f"{data.bucket}--snap-v1"))

    def knows_the_other(s3):
        store.s3().put_object(Bucket=data.bucket, Key="probe", Body=b"x")
        s3.get_object(Bucket=data.bucket, Key="probe")["Body"].read()
        again = s3.get_object(Bucket=data.bucket, Key="probe")
        return again["Body"].read() and again["ResponseMetadata"]["HTTPHeaders"]["x-tarn-cache"] == "peer"

    def fetched_bytes(before=(0, 0)):
        return [node.admin("cache-status")[-1]["fetchedBytes"] - past for node, past in zip(caches, before)]

    for node in caches:
        wait_for(functools.partial(knows_the_other, node.s3()), f"{node} to learn of the other cache")
    probes = fetched_bytes()

    data.verify(caches[0].s3(), snapshot)
    fetched = fetched_bytes(probes)
    assert all(fetched) and sum(data.sizes.values()) <= sum(fetched) < 1.1 * sum(data.sizes.values())
    assert set(data.verify(caches[1].s3(), snapshot)) == {"hit", "peer"}
    assert fetched_bytes(probes) == fetched

    caches[0].stop()
    data.verify(caches[1].s3(), snapshot)
