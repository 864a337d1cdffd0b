"""mc, rclone and s5cmd keep a bucket in step with a folder, and rclone mounts a snapshot. See docs/clients.md."""

import errno
import json
import os
import shutil
import subprocess

import pytest
from harness import AWKWARD_NAMES, MIB, digests, keys_of, run, wait_for

EMPTY, SMALL, _, _, BIG = AWKWARD_NAMES


def check_syncing(s3, bucket, tree, upload, download):
    """Mirrors the folder to `first/` in the bucket, changes it, mirrors it again, and fetches it back."""
    upload()
    assert keys_of(s3, bucket) == sorted(f"first/{name}" for name in AWKWARD_NAMES)
    assert "-" in s3.head_object(Bucket=bucket, Key=f"first/{BIG}")["ETag"], "not a multipart upload"
    (tree / SMALL).unlink()
    (tree / EMPTY).write_text("no longer")
    upload()
    download(tree.with_name("down"))
    assert digests(tree.with_name("down")) == digests(tree)


def test_mc(server, s3, bucket, pipeline, tree, tmp_path):
    settings = tmp_path / "mc"
    (settings / "certs" / "CAs").mkdir(parents=True)
    # Without this file, mc would write one with aliases for public services.
    (settings / "config.json").write_text(json.dumps({"version": "10", "aliases": {}}))
    if server.certificate:
        shutil.copy(server.certificate, settings / "certs" / "CAs")
    environment = pipeline | {"MC_CONFIG_DIR": str(settings), "MC_UPDATE": "off", "MINIO_UPDATE": "off"}

    def mc(*words):
        return run("mc", *words, environment=environment).stdout

    mc("alias", "set", "tarn", server.endpoint, pipeline["AWS_ACCESS_KEY_ID"], pipeline["AWS_SECRET_ACCESS_KEY"])
    first, second = f"tarn/{bucket}/first", f"tarn/{bucket}/second"
    check_syncing(s3, bucket, tree, upload=lambda: mc("mirror", "--overwrite", "--remove", tree, first),
                  download=lambda folder: mc("mirror", first, folder))
    mc("mv", f"{first}/{BIG}", second)
    assert mc("cat", second) == (tree / BIG).read_bytes()
    mc("tag", "set", second, "stage=clean")
    assert s3.get_object_tagging(Bucket=bucket, Key="second")["TagSet"] == [{"Key": "stage", "Value": "clean"}]
    mc("rm", "--recursive", "--force", f"tarn/{bucket}")
    assert keys_of(s3, bucket) == []


def test_s5cmd(server, s3, bucket, pipeline, tree):
    def s5cmd(*words):
        return run("s5cmd", "--endpoint-url", server.endpoint, "--retry-count=0", *words, environment=pipeline).stdout

    first = f"s3://{bucket}/first/"
    check_syncing(s3, bucket, tree, upload=lambda: s5cmd("sync", "--delete", "--part-size=5", f"{tree}/", first),
                  download=lambda folder: s5cmd("sync", f"{first}*", f"{folder}/"))
    s5cmd("mv", f"{first}*", f"s3://{bucket}/second/")
    assert s5cmd("cat", f"s3://{bucket}/second/{BIG}") == (tree / BIG).read_bytes()
    s5cmd("rm", f"s3://{bucket}/second/*")
    assert keys_of(s3, bucket) == []


def rclone_environment(user):
    environment = user | {
        "RCLONE_CONFIG": os.devnull, "RCLONE_RETRIES": "1", "RCLONE_LOW_LEVEL_RETRIES": "1",
        "RCLONE_S3_UPLOAD_CUTOFF": "8M", "RCLONE_S3_COPY_CUTOFF": "8M",
        "RCLONE_CONFIG_TARN_TYPE": "s3",
        "RCLONE_CONFIG_TARN_PROVIDER": "Other",
        "RCLONE_CONFIG_TARN_ENDPOINT": user["AWS_ENDPOINT_URL"],
        "RCLONE_CONFIG_TARN_ACCESS_KEY_ID": user["AWS_ACCESS_KEY_ID"],
        "RCLONE_CONFIG_TARN_SECRET_ACCESS_KEY": user["AWS_SECRET_ACCESS_KEY"],
        "RCLONE_CONFIG_TARN_NO_CHECK_BUCKET": "true"}
    if certificate := environment.pop("AWS_CA_BUNDLE", None):
        environment["RCLONE_CA_CERT"] = certificate
    return environment


def test_rclone(s3, bucket, pipeline, tree):
    def rclone(*words):
        return run("rclone", *words, environment=rclone_environment(pipeline))

    first, second = f"tarn:{bucket}/first", f"tarn:{bucket}/second"
    check_syncing(s3, bucket, tree, upload=lambda: rclone("sync", tree, first),
                  download=lambda folder: rclone("sync", first, folder))
    rclone("move", first, second)
    rclone("check", "--download", tree, second)
    rclone("delete", second)
    assert keys_of(s3, bucket) == []


def test_rclone_mounts_a_snapshot(server, s3, bucket, tree, tmp_path):
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("FUSE is not allowed here: /dev/fuse is missing or closed to this user")
    for name in AWKWARD_NAMES:
        s3.upload_file(tree / name, bucket, name)
    s3.create_bucket(Bucket=f"{bucket}--snap-v1")
    s3.delete_object(Bucket=bucket, Key=SMALL)
    s3.put_object(Bucket=bucket, Key=BIG, Body=b"written after the snapshot")

    (mount := tmp_path / "mount").mkdir()
    log = tmp_path / "rclone.log"
    rclone = subprocess.Popen(
        ["rclone", "mount", "--read-only", f"tarn:{bucket}--snap-v1", mount, "--log-file", log,
         "--cache-dir", tmp_path / "cache"], env=rclone_environment(server.add_user("trainer", bucket)))
    try:
        wait_for(lambda: mount.is_mount() or rclone.poll() is not None, "the mount")
        if not mount.is_mount() and "fusermount" in log.read_text() and "not permitted" in log.read_text():
            pytest.skip(f"FUSE is not allowed here: {log.read_text()}")
        assert mount.is_mount(), log.read_text()
        assert digests(mount) == digests(tree)
        with (mount / BIG).open("rb") as file:
            assert os.pread(file.fileno(), 1000, 13 * MIB) == (tree / BIG).read_bytes()[13 * MIB:][:1000]
        with pytest.raises(OSError, match=os.strerror(errno.EROFS)):
            (mount / "new").touch()
    finally:
        rclone.terminate()  # which unmounts
        rclone.wait(timeout=60)
