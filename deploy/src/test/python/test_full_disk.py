"""On a full disk writes are refused clearly, reads and deletes go on, and deleted space comes back."""

import base64
import errno
import json
import random
import shutil
import subprocess

import pytest
from botocore.exceptions import ClientError
from harness import MIB, TARN, error_of, run, wait_for

BODY = random.Random(1).randbytes(8 * MIB)


@pytest.fixture
def disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=320m", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def try_put(s3, key):
    """False if the write was refused for want of space."""
    try:
        s3.put_object(Bucket="full", Key=key, Body=BODY)
        return True
    except ClientError as refusal:
        assert refusal.response["ResponseMetadata"]["HTTPStatusCode"] == 507, refusal
        assert "full" in refusal.response["Error"]["Message"]
        return False


def read(s3, key):
    return s3.get_object(Bucket="full", Key=key)["Body"].read()


def test_uploads_fill_the_disk(disk, new_server):
    s3 = new_server(data=disk / "data").start().s3()
    s3.create_bucket(Bucket="full")
    stored = 0
    while try_put(s3, str(stored)):
        stored += 1
    assert stored >= 10
    assert error_of(s3.get_object, Bucket="full", Key=str(stored))["Code"] == "NoSuchKey"

    for key in map(str, range(stored)):
        assert read(s3, key) == BODY
        s3.delete_object(Bucket="full", Key=key)
    wait_for(lambda: shutil.disk_usage(disk).free > 200 * MIB, "the space to come back", seconds=180)
    assert try_put(s3, "again")


def test_something_else_fills_the_disk(disk, new_server):
    server = new_server(data=disk / "data").start()
    s3 = server.s3()
    s3.create_bucket(Bucket="full")
    assert try_put(s3, "kept") and try_put(s3, "deleted")
    with pytest.raises(OSError) as full, (disk / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(BODY)
    assert full.value.errno == errno.ENOSPC

    assert not try_put(s3, "refused")
    s3.delete_object(Bucket="full", Key="deleted")
    assert read(s3, "kept") == BODY
    server.kill()
    s3 = server.start().s3()
    assert [found["Key"] for found in s3.list_objects_v2(Bucket="full")["Contents"]] == ["kept"]

    (disk / "filler").unlink()
    wait_for(lambda: try_put(s3, "again"), "writes to be taken again")
    assert read(s3, "again") == read(s3, "kept") == BODY


def test_failing_backups_do_not_keep_the_disk_full(disk, new_server):
    server = new_server(data=disk / "data")
    for node in range(1, 7):
        (server.data / f"nodes/{node}").mkdir(parents=True)
        (server.data / f"nodes/{node}/backups").touch()  # where a folder should be
    s3 = server.start().s3()
    s3.create_bucket(Bucket="full")
    stored = 0
    while try_put(s3, str(stored)):
        stored += 1
    for key in range(stored):
        s3.delete_object(Bucket="full", Key=str(key))
    wait_for(lambda: shutil.disk_usage(disk).free > 200 * MIB, "the space to come back", seconds=180)
    status = run(TARN, "status", environment=server.client_environment).stdout.decode()
    assert "backups of the metadata failed" in status and "were deleted" in status


def test_the_older_backup_makes_room_for_a_new_one(disk, new_server):
    """Deleted space waits for a backup, which may need more room than uploads do."""
    server = new_server(data=disk / "data")
    s3 = server.start().s3()
    noise = random.Random(2)
    for bucket in (f"bulk{number}" for number in range(50)):
        prefixes = (base64.b64encode(noise.randbytes(750)).decode() for _ in range(600))
        rules = [{"Filter": {"Prefix": text}, "Status": "Enabled", "Expiration": {"Days": 9}} for text in prefixes]
        s3.create_bucket(Bucket=bucket)
        s3.put_bucket_lifecycle_configuration(Bucket=bucket, LifecycleConfiguration={"Rules": rules})

    def back_up():
        backup = json.loads(run(TARN, "backup", "now", "--json", environment=server.client_environment).stdout)
        return backup["bytes"] * backup["copies"]

    back_up()
    left = back_up() - MIB
    assert left > 60 * MIB, "uploads are still to be taken"
    (disk / "filler").write_bytes(bytes(max(0, shutil.disk_usage(disk).free - left)))
    back_up()
