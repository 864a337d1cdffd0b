"""deploy/local-cluster, on the loopback of this run's own network namespace."""

import subprocess

import boto3
import pytest
from dataset import Dataset
from harness import ROOT


@pytest.fixture
def local_cluster(tmp_path):
    def run(*words):
        return subprocess.run([ROOT / "deploy/local-cluster", *words], cwd=tmp_path, capture_output=True, text=True)

    yield run
    run("stop")


def client(started, port):
    """From the lines that it says to paste."""
    assert started.returncode == 0, started.stderr
    lines = "\n".join(line for line in started.stdout.splitlines() if line.startswith(("  . ", "  export ")))
    access, secret = subprocess.check_output(
        ["bash", "-ec", lines + '\necho "$AWS_ACCESS_KEY_ID $AWS_SECRET_ACCESS_KEY"'], text=True).split()
    return boto3.client("s3", endpoint_url=f"http://127.0.0.1:{port}", region_name="us-east-1",
                        aws_access_key_id=access, aws_secret_access_key=secret)


def test_it_starts_stops_and_grows(local_cluster):
    data = Dataset(client(local_cluster("start", "3"), 9000))
    assert local_cluster("stop").stdout == "Stopped 3 nodes. Their data is kept.\n"
    data.verify(client(local_cluster("start", "4"), 9030))
    assert "has 4 nodes" in local_cluster("start", "3").stderr


@pytest.mark.parametrize("words", [[], ["start", "2"], ["start", "many"], ["start", "3", "4"], ["restart"]])
def test_it_refuses_mistakes(local_cluster, tmp_path, words):
    result = local_cluster(*words)
    assert result.returncode == 2 and "usage" in result.stderr
    assert not list(tmp_path.iterdir())


def test_stop_leaves_alone_a_process_that_took_over_the_id(local_cluster, tmp_path):
    with subprocess.Popen(["sleep", "60"]) as other:
        (tmp_path / "tarn-cluster/1").mkdir(parents=True)
        (tmp_path / "tarn-cluster/1/pid").write_text(f"{other.pid}\n")
        assert local_cluster("stop").returncode == 0
        assert other.poll() is None
        other.kill()
