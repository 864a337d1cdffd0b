"""A cluster started from what `docker-compose config` makes of the file."""

import json
import os

import lab
from container import PATIENCE, volume
from harness import run, wait_for
from job import ROOT_KEYS, Client


def config(release, check=True, **variables):
    return run("docker-compose", "--file", release / "deploy/compose.yaml", "config", "--format", "json",
               environment=os.environ | variables, check=check)


def test_it_has_no_default_secret(release):
    refusal = config(release, check=False, **ROOT_KEYS)
    assert refusal.returncode != 0 and b"TARN_CLUSTER_SECRET" in refusal.stderr


def test_its_cluster_runs_the_main_job(release, image, names, tmp_path):
    services = json.loads(config(release, TARN_CLUSTER_SECRET="a secret of enough length", **ROOT_KEYS).stdout)["services"]
    hosts = {name: lab.Host() for name in services}
    names.publish({name: host.ip for name, host in hosts.items()})
    made = (image.root / "data").stat()  # a new volume takes after the image's folder
    nodes = {name: image.tarn(service["command"], environment=service["environment"], host=hosts[name], mounts={
        mount["target"]: volume(tmp_path / mount["source"], made.st_uid, made.st_gid, made.st_mode)
        for mount in service["volumes"]}) for name, service in services.items()}

    def is_healthy(host):
        return image.start(image.commands["HEALTHCHECK"], host=host).process.wait(PATIENCE) == 0

    assert not is_healthy(image.host)
    for name, node in nodes.items():
        wait_for(lambda: node.is_running() and is_healthy(hosts[name]), name, PATIENCE)
    endpoint, cache = [f"http://{name}:{port['target']}" for name in services for port in services[name].get("ports", [])]
    client = Client(release, endpoint)
    client.wait_for_nodes(len(services))
    client.upload(tmp_path)
    client.tarn("cache", "warm", "s3://data--snap-v1")
    assert set(client.read(cache).values()) == {"hit"}
