"""`tarn bench` as a process: over TLS, on the cache endpoint, and interrupted."""

import json
import signal
import subprocess

from harness import TARN, run_tarn, wait_for


def test_epochs_and_batches_on_the_cache_endpoint(server, s3, bucket):
    def get(*flags):
        result = run_tarn(
            "bench", "get", bucket, "--objects", "10", "--size", "300KB", "--connections", "2", "--warmup", "0",
            "--endpoint-url", server.cache_endpoint(), "--json", *flags, **server.client_environment)
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    first, _, last = get("--epochs", "3")
    assert first["hitRatio"] < last["hitRatio"]
    [batched] = get("--epochs", "1", "--batch", "4")
    assert (batched["requests"], batched["objects"]) == (3, 10)
    assert s3.list_objects_v2(Bucket=bucket)["KeyCount"] == 0


def test_an_interrupted_run_cleans_up(server, s3, bucket):
    command = [TARN, "bench", "put", bucket, "--seconds", "600", "--connections", "2"]
    with subprocess.Popen(command, env=server.client_environment) as run:
        try:
            wait_for(lambda: s3.list_objects_v2(Bucket=bucket)["KeyCount"], "the first object")
        finally:
            run.send_signal(signal.SIGTERM)
    assert run.returncode != 0
    assert s3.list_objects_v2(Bucket=bucket)["KeyCount"] == 0
