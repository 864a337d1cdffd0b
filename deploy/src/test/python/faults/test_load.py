"""The load passes a sound store, and catches one that goes back in time."""

import shutil

import pytest
from harness import wait_for
from load import Load


def test_one_server_through_power_cuts_and_then_a_rollback(new_cluster, seed, tmp_path):
    server = new_cluster(own_disks=True).add_server().start().wait_ready()

    def work():
        goal = load.counts["put_kept"] + 5
        wait_for(lambda: load.counts["put_kept"] >= goal or load.wrongs, "writes")

    with Load(seed, [server], clients_each=12) as load:
        work()
        server.stop()
        server.disk.cut_power()
        shutil.copytree(server.data, tmp_path / "earlier")
        server.start().wait_ready()
        work()
    load.verify()

    server.stop()
    server.wipe()
    shutil.copytree(tmp_path / "earlier", server.data)
    server.start().wait_ready()
    with pytest.raises(AssertionError, match="is not linearizable"):
        load.snapshots.clear()
        load.verify()
