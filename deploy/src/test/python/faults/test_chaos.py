"""Under faults no acknowledged write is lost, no wrong byte is served, and each key's history is linearizable."""

from chaos import PARITY, Chaos
from load import Load


def test_faults_under_load(new_cluster, seed, request, capsys):
    cluster = new_cluster("--scheme", f"rs-2-{PARITY}", "--rebuild-after", "10s", own_disks=True, fake_clocks=True)
    # One storage node more than the scheme needs, to rebuild and drain to.
    cluster.add(*["metadata,storage,gateway"] * 2, "metadata,storage", "storage,gateway", "storage", "cache")
    cluster.start()
    load = Load(seed, cluster.having("gateway"), cluster.having("cache"))
    chaos = Chaos(cluster, load, seed)
    rounds = [(chaos.add_member, 2), (chaos.corrupt_disks, 2), (chaos.remove_member, 1), (chaos.wipe, 2)]
    if long := request.config.getoption("long"):
        rounds = [(lasting, 9) for lasting, _ in rounds] + [
            (chaos.drain, 12), (chaos.long_pause, 18), (chaos.corrupt_disks, 10), (chaos.blackout, 9), (chaos.wipe, 10)]

    with capsys.disabled(), load:
        print()
        for lasting, pairs in rounds:
            chaos.round(lasting, pairs)
    load.verify()
    check = cluster.nodes[0].tarn("cluster", "check", "--deep")
    assert check.returncode == 0, check.stdout + check.stderr

    with capsys.disabled():
        chaos.say(f"{chaos.counts.total()} faults: {dict(chaos.counts)}")
        chaos.say(f"{load.counts.total()} requests, the slowest {load.slowest:.1f} s: {dict(load.counts)}")
    assert chaos.counts.total() >= (200 if long else 15)
    assert all(load.counts[action.__name__] for action in load.clients[0].mix), "some kind of request never succeeded"
