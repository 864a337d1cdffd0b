"""The Helm chart: what it renders, and a cluster started from that."""

import json
import os
import shutil
import subprocess

import lab
import pytest
import yaml
from container import PATIENCE
from harness import run, wait_for
from job import FILES, SNAPSHOT, Client, status_of, wait_until_ok
from kubelet import Cluster, Pod

DOMAIN = "store.svc.cluster.local"
WARM = [f"warm.path=s3://{SNAPSHOT}/train/", "warm.pin=true", "warm.keysSecret=trainer"]
OPTIONS = [*WARM, "tlsSecret=tls", "masterKeySecret=master", "storage.capacity.disks=2"]


@pytest.fixture
def helm(release):
    def call(*words, values=(), check=True):
        return run("helm", *words, release / "deploy/helm/tarn", "--namespace=store",
                   *(f"--set={value}" for value in values), environment=os.environ, check=check)

    return call


@pytest.fixture
def render(helm):
    return lambda *values: list(filter(None, yaml.safe_load_all(helm("template", "tarn", values=values).stdout)))


@pytest.fixture
def kubectl(tmp_path, monkeypatch):
    """Starts Kubernetes' API server alone, on this network namespace's loopback. It checks objects, and runs none."""
    lab.run("openssl", "genrsa", "-out", tmp_path / "key")
    (tmp_path / "tokens").write_text("token,admin,admin,system:masters\n")
    (tmp_path / "config").write_text(json.dumps({
        "clusters": [{"name": "a", "cluster": {"server": "https://127.0.0.1:6443", "insecure-skip-tls-verify": True}}],
        "users": [{"name": "a", "user": {"token": "token"}}],
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a", "namespace": "store"}}],
        "current-context": "a"}))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
    monkeypatch.setenv("KUBECACHEDIR", str(tmp_path / "cache"))
    with (tmp_path / "log").open("w") as log:
        servers = [subprocess.Popen([*lab.DIES_WITH_US, *words.split()], cwd=tmp_path, stderr=log) for words in [
            "etcd", f"kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1 --advertise-address={lab.HUB}"
            " --cert-dir=. --token-auth-file=tokens --service-account-issuer=test --service-account-key-file=key"
            " --service-account-signing-key-file=key"]]

    def call(*words, **options):
        assert all(server.poll() is None for server in servers), (tmp_path / "log").read_text()[-3000:]
        return run("kubectl", *words, environment=os.environ, **options)

    wait_for(lambda: call("get", "--raw=/readyz", check=False).returncode == 0, "the API server", PATIENCE)
    yield call
    for server in servers:
        server.kill()
        server.wait()


def of_kind(manifests, kind):
    return {found["metadata"]["name"]: found for found in manifests if found["kind"] == kind}


@pytest.mark.parametrize("values", [[], [*OPTIONS, "storage.nvme.replicas=3"], ["cache.enabled=false", "existingSecret=x"]])
def test_lint(helm, values):
    helm("lint", "--strict", values=values)


@pytest.mark.parametrize("value, cause", [
    ("metadata.replicas=2", "1, 3, 5 or 7"), ("storage.capacity.replicas=0", "must have replicas"),
    ("storage.nvme.class=tape", "capacity or nvme"), ("storage.more.replicas=1", "needs a size"),
    ("warm.path=s3://data", "needs warm.keysSecret"), ("warm.path=--pin", "must be like s3://")])
def test_bad_values_are_refused(helm, value, cause):
    assert cause in helm("template", "tarn", values=[value], check=False).stderr.decode()


def test_storage_classes_share_a_budget_and_never_a_host(render):
    manifests = render("storage.nvme.replicas=3", "storage.nvme.rack=r1")
    budget = of_kind(manifests, "PodDisruptionBudget")["tarn-storage"]["spec"]
    assert budget["maxUnavailable"] == 1
    for name, flags in ("capacity", {"--class=capacity"}), ("nvme", {"--class=nvme", "--rack=r1"}):
        pod = of_kind(manifests, "StatefulSet")[f"tarn-{name}"]["spec"]["template"]
        assert flags <= set(pod["spec"]["containers"][0]["args"])
        assert budget["selector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()
        apart, = pod["spec"]["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
        assert apart["labelSelector"] == budget["selector"]


def test_an_api_server_takes_it_and_the_secret_lasts(release, helm, kubectl):
    def secret():
        return json.loads(kubectl("get", "secret", "tarn", "--output=json").stdout)["data"]

    kubectl("create", "namespace", "store")
    kubectl("label", "namespace", "store", "pod-security.kubernetes.io/warn=restricted")
    assert b"PodSecurity" not in helm("install", "tarn", values=["cache.enabled=false"]).stderr
    first = secret()
    everything = [*OPTIONS[:-1], "storage.nvme.replicas=3", "metadata.replicas=5", "metadata.recover=true"]
    assert b"hostPath" in helm("upgrade", "tarn", values=everything).stderr
    helm("upgrade", "tarn", values=[*everything, "image.tag=next"])
    run("helm", "uninstall", "tarn", "--namespace=store", environment=os.environ)
    helm("install", "tarn")
    assert secret() == first

    # Rendered away from the cluster, it has new keys, which must not replace the old.
    blind = helm("template", "tarn", "--show-only=templates/secret.yaml").stdout
    assert b"immutable" in kubectl("apply", "--filename=-", stdin=blind, check=False).stderr
    assert secret() == first

    kubectl("create", "--dry-run=server", "--validate=strict", "--filename=-",
            stdin=helm("template", "other", values=[*OPTIONS, "metadata.recover=true", "existingSecret=mine"]).stdout)
    kubectl("create", "namespace", "training")
    kubectl("create", "--namespace=training", "--filename", release / "deploy/kubernetes/snapshot-volume.yaml")


def test_a_cluster_runs_from_the_rendered_pods(release, render, image, names, tmp_path):
    values = [*OPTIONS, "storage.capacity.replicas=3", "gateway.replicas=1", "cache.size=256MiB",
              "podSecurityContext.runAsUser=1000720000"]
    cluster = Cluster(image, tmp_path, render(*values), gpu_hosts=[lab.Host(), lab.Host()])
    lab.run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=tarn", "-addext",
            f"subjectAltName=DNS:tarn.{DOMAIN},DNS:tarn-cache.{DOMAIN}", "-keyout", tmp_path / "key", "-out", tmp_path / "cert")
    certificate = (tmp_path / "cert").read_text()
    cluster.secrets["tls"] = {"tls.crt": certificate, "ca.crt": certificate, "tls.key": (tmp_path / "key").read_text()}
    cluster.secrets["master"] = {"master.key": image.tarn(["key", "generate"]).finish()}
    keys = cluster.secrets["tarn"]

    def wait_for_all(pods, probe):
        for pod in pods:
            wait_until_ok(pod.container, pod.probe(probe))

    # The pods start before DNS has any of their names.
    for pod in cluster.pods:
        pod.start()
    wait_for_all(cluster.pods, "startup")
    assert {(status_of(pod.probe("liveness")), status_of(pod.probe("readiness"))) for pod in cluster.pods} == {(200, 503)}
    names.publish(cluster.records())
    wait_for_all(cluster.pods, "readiness")
    for pod in cluster.pods:
        metrics = f"http://{pod.host.ip}:{pod.port('monitor')}/_tarn/metrics"
        assert status_of(metrics, Authorization=f"Bearer {keys['metrics-token']}") == 200 != status_of(metrics)

    client = Client(release, f"https://tarn.{DOMAIN}:9000", keys["root-access-key"], keys["root-secret-key"], tmp_path / "cert")
    client.wait_for_nodes(3 * 2)
    client.upload(tmp_path)

    cluster.secrets["trainer"] = client.trainer_keys()
    (name, job), = cluster.all("Job")
    near, far = cluster.role("cache")
    assert job["spec"]["template"]["spec"]["nodeSelector"] == near.spec["nodeSelector"]
    assert f"{len(FILES)} objects" in Pod(cluster, name, job, near.host).start().finish()
    cache = f"https://tarn-cache.{DOMAIN}:9001"
    sources = client.read(cache)
    assert set(sources.values()) == {"hit", "peer"}

    # A member and a storage pod come back with each other's addresses, and DNS lags. A cache comes back under a new name.
    member, storage = cluster.role("metadata")[0], cluster.role("storage")[0]
    restarted = [member, storage, far]
    for pod in restarted:
        pod.container.stop()
    member.host, storage.host, far.name = storage.host, member.host, "tarn-cache-new"
    for pod in restarted:
        pod.start()
    wait_for_all(restarted, "liveness")
    wait_for(lambda: "the node there has" in member.container.output(), "a call to reach the wrong pod", PATIENCE)
    names.publish(cluster.records())
    wait_for_all(restarted, "readiness")
    client.wait_for_nodes(3 * 2)
    wait_for(lambda: client.read(cache) == sources, "each cache to serve its old share", PATIENCE)
    client.read()

    # Every member's volume is lost, and the chart is installed again.
    client.tarn("backup", "now")
    for pod in cluster.pods:
        pod.container.process.kill()
        pod.container.process.wait()
    for pod in cluster.role("metadata"):
        shutil.rmtree(tmp_path / pod.name)
    again = Cluster(image, tmp_path, render(*values, "metadata.recover=true"), gpu_hosts=[near.host])
    again.secrets = cluster.secrets
    names.publish(again.records())
    first, *others = again.role("metadata") + again.role("storage") + again.role("gateway")
    for pod in others:
        pod.start()
    wait_for_all(others, "liveness")
    wait_for(lambda: all("waiting" in pod.container.output().lower() for pod in others), "the others", PATIENCE)
    first.start()
    wait_for_all([first, *others], "readiness")
    client.read()

    for container in image.started:
        assert not [key for key in ("cluster-secret", "root-secret-key", "metrics-token") if keys[key] in container.output()]
