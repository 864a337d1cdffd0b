"""The job that every deployment must do."""

import json
import os
import random
import urllib.error
import urllib.request

import boto3
from container import PATIENCE
from harness import MIB, run, wait_for

ACCESS_KEY, SECRET_KEY = "test-root", "test-root-secret"
ROOT_KEYS = {"TARN_ROOT_ACCESS_KEY": ACCESS_KEY, "TARN_ROOT_SECRET_KEY": SECRET_KEY}
SNAPSHOT = "data--snap-v1"
FILES = {f"train/{number}.bin": random.Random(number).randbytes(size)
         for number, size in enumerate([9 * MIB, *[20_000] * 15])}


def status_of(url, **headers):
    """None if nothing answers."""
    try:
        with urllib.request.urlopen(urllib.request.Request(url, headers=headers), timeout=30) as reply:
            return reply.status
    except urllib.error.HTTPError as refusal:
        return refusal.code
    except OSError:
        return None


def wait_until_ok(container, url):
    wait_for(lambda: container.is_running() and status_of(url) == 200, url, PATIENCE)


class Client:
    def __init__(self, release, endpoint, access_key=ACCESS_KEY, secret_key=SECRET_KEY, authority=None):
        self.release = release
        self.environment = os.environ | {
            "AWS_ENDPOINT_URL": endpoint, "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": access_key, "AWS_SECRET_ACCESS_KEY": secret_key,
        } | ({"AWS_CA_BUNDLE": str(authority)} if authority else {})

    def s3(self, endpoint=None):
        get = self.environment.get
        return boto3.client(
            "s3", endpoint_url=endpoint or get("AWS_ENDPOINT_URL"), region_name="us-east-1", verify=get("AWS_CA_BUNDLE"),
            aws_access_key_id=get("AWS_ACCESS_KEY_ID"), aws_secret_access_key=get("AWS_SECRET_ACCESS_KEY"))

    def tarn(self, *words):
        return run(self.release / "bin/tarn", *words, environment=self.environment).stdout.decode()

    def wait_for_nodes(self, count):
        def are_up():
            status = json.loads(self.tarn("status", "--json"))
            return len(status.get("nodes", [])) == count and not status["problems"]

        wait_for(are_up, f"{count} sound nodes", PATIENCE)

    def upload(self, scratch):
        """Copies the dataset in, takes a snapshot, and then spoils the bucket."""
        for name, content in FILES.items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(content)
        self.s3().create_bucket(Bucket="data")
        run("aws", "s3", "cp", "--recursive", scratch / "train", "s3://data/train", environment=self.environment)
        self.tarn("snapshot", "create", "data", "v1")
        self.s3().put_object(Bucket="data", Key="train/0.bin", Body=b"later")

    def trainer_keys(self):
        user = json.loads(self.tarn("user", "add", "trainer", "--as", "trainer", "--bucket", "data", "--json"))
        return {"AWS_ACCESS_KEY_ID": user["accessKey"], "AWS_SECRET_ACCESS_KEY": user["secretKey"]}

    def read(self, endpoint=None):
        """Checks the snapshot's bytes, and returns each one's x-tarn-cache."""
        s3, sources = self.s3(endpoint), {}
        for name, content in FILES.items():
            reply = s3.get_object(Bucket=SNAPSHOT, Key=name)
            assert reply["Body"].read() == content, name
            sources[name] = reply["ResponseMetadata"]["HTTPHeaders"].get("x-tarn-cache")
        return sources
