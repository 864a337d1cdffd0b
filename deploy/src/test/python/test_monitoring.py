"""Metrics, probes and logs of real processes, and the dashboard and alerts that are built on them."""

import contextlib
import http.client
import json
import os
import random
import re
import signal
import subprocess

import pytest
from harness import ROOT, TARN, run, wait_for

MONITORING = ROOT / "deploy/monitoring"
TOKEN = "a-token-for-the-metrics"
LIVE, READY, METRICS = "/_tarn/health/live", "/_tarn/health/ready", "/_tarn/metrics"


def get(address, path):
    """The status and the text; 0 if nothing listens."""
    with contextlib.closing(http.client.HTTPConnection(address, timeout=30)) as connection:
        try:
            connection.request("GET", path, headers={"Authorization": f"Bearer {TOKEN}"})
            reply = connection.getresponse()
            return reply.status, reply.read().decode()
        except ConnectionError:
            return 0, ""


def scrape(address):
    status, text = get(address, METRICS)
    assert status == 200, text
    return {name: float(value) for name, value in re.findall(r"^(tarn_.*) (\S+)$", text, re.MULTILINE)}


def promtool(*words, stdin=None):
    return run("promtool", *words, environment=os.environ, stdin=stdin)


def test_dashboard_alerts_and_manual_match_a_real_scrape(new_server, minio, tmp_path):
    server = new_server(TARN_METRICS_TOKEN=TOKEN).start()
    s3, environment = server.s3(), server.client_environment
    s3.create_bucket(Bucket="data")
    s3.put_object(Bucket="data", Key="k", Body=b"x")
    minio.register(server, "far")
    minio.s3().create_bucket(Bucket="copy")
    run(TARN, "mirror", "add", "data", "far/copy", environment=environment)
    address = server.endpoint.removeprefix("http://")

    def whole_scrape():
        text = get(address, METRICS)[1]
        return "tarn_backup_age" in text and not re.search(r"tarn_source_up\{.*} 0", text) and text

    text = wait_for(whole_scrape, "a backup, and an answer from every source")
    promtool("check", "metrics", stdin=text.encode())
    promtool("check", "rules", MONITORING / "alerts.yml")
    assert scrape(address)["tarn_disk_syncs_total"] >= 3

    real = {}
    for name, labels in re.findall(r"^(\w+)(\{.*\})? ", text, re.MULTILINE):
        real.setdefault(name, []).append(dict(re.findall(r'(\w+)="(.*?)"', labels), job="tarn", instance=address))
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel.get("targets", [])]
    alerts = re.findall(r"expr: (.*?)\n +(?:for|labels):", (MONITORING / "alerts.yml").read_text(), re.DOTALL)
    assert len(queries) > 20 and len(alerts) > 10
    for query in queries + alerts:
        selectors = re.findall(r"(tarn_\w+)(\{.*?\})?", query)
        assert selectors, query
        for name, matchers in selectors:
            assert name in real, query
            for label, pattern in re.findall(r'(\w+)=~?"([^$]*?)"', matchers):
                for choice in pattern.split("|"):
                    assert any(re.fullmatch(choice, series[label]) for series in real[name]), query
            for labels in re.findall(r"by \((.*?)\)", query):
                assert set(labels.split(", ")) <= set(real[name][0]), query

    # As rules, so that promtool parses the dashboard's queries too.
    rules = [{"record": f"panel:{i}", "expr": query.replace("$__rate_interval", "1m")} for i, query in enumerate(queries)]
    (tmp_path / "panels.yml").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "panels.yml")

    documented = set(re.findall(r"`(tarn_\w+)`", (ROOT / "docs/monitoring.md").read_text()))
    assert documented == {re.sub("(?<=duration_seconds)_.*", "", name) for name in real}


class Member:
    """A node with no gateway, on a loopback address of its own."""

    def __init__(self, host, hosts, folder):
        self.monitor, self.log, self.process = f"{host}:9002", folder / f"{host}.log", None
        self.words = [TARN, "node", "--roles", "metadata,storage", "--data", folder / host,
                      "--cluster-listen", f"{host}:9100", "--peers", ",".join(f"{peer}:9100" for peer in hosts),
                      "--monitor-listen", self.monitor]

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self.words, stdout=log, stderr=log, env=os.environ | {
                "TARN_CLUSTER_SECRET": "the secret of this test", "TARN_METRICS_TOKEN": TOKEN,
                "TARN_JAVA_OPTS": "-XX:TieredStopAtLevel=1"})

    def wait(self, path, status):
        wait_for(lambda: get(self.monitor, path)[0] == status, f"{status} from {self.monitor}{path}", 180)


@pytest.fixture
def members(tmp_path):
    network = f"127.{random.randrange(1, 255)}.{random.randrange(256)}"
    hosts = [f"{network}.{i}" for i in (1, 2, 3)]
    nodes = [Member(host, hosts, tmp_path) for host in hosts]
    yield nodes
    for node in nodes:
        if node.process:
            node.process.kill()
            node.process.wait()
            print(node.log.read_text())  # shown if the test failed


def test_probes_and_metrics_follow_a_cluster_that_forms_and_loses_its_majority(members):
    first, second, third = members
    first.start()
    first.wait(LIVE, 200)
    assert get(first.monitor, READY)[0] == 503
    assert scrape(first.monitor)["tarn_ready"] == 0

    second.start()
    third.start()
    for node in members:
        node.wait(READY, 200)
    spare = 'tarn_metadata_failures_survivable{manager="namespace"}'
    wait_for(lambda: scrape(first.monitor).get(spare) == 1, "three members")

    third.process.terminate()
    assert third.process.wait(60) == 128 + signal.SIGTERM
    wait_for(lambda: scrape(first.monitor).get(spare) == 0, "two members")
    first.wait(READY, 200)

    second.process.kill()
    first.wait(READY, 503)
    assert get(first.monitor, LIVE)[0] == 200
    figures = scrape(first.monitor)
    assert figures['tarn_source_up{source="namespace"}'] == 0
    assert spare not in figures and "tarn_disk_syncs_total" in figures

    third.start()
    for node in third, first:
        node.wait(READY, 200)


def test_sigterm_fails_readiness_while_requests_are_still_served_and_logged(new_server):
    server = new_server("--drain-delay", "1h", "--log-level", "debug").start()
    address, s3 = server.endpoint.removeprefix("http://"), server.s3()
    wait_for(lambda: get(address, READY)[0] == 200, "readiness")
    server.process.terminate()
    wait_for(lambda: get(address, READY) == (503, "The process is stopping.\n"), "readiness to fail")
    assert get(address, LIVE)[0] == 200
    request = s3.create_bucket(Bucket="late")["ResponseMetadata"]["RequestId"]
    wait_for(lambda: f"Request {request} from 127.0.0.1: PUT /late: 200 OK" in server.output(), "the request's line")
