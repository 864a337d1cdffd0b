"""The archive on a bare host, and the files that run it there."""

import configparser
import os
import re
import shutil
import subprocess
import zipfile

import lab
import pytest
import yaml
from container import volume
from harness import digests, wait_for
from job import FILES, ROOT_KEYS, SNAPSHOT, Client, wait_until_ok

MACHINES = {62: "x86-64", 183: "arm64"}  # as ELF numbers them


def test_it_has_each_native_library_for_both_machines_and_no_other(release):
    found = {(re.search("rocksdb|zstd|epoll|tcnative", path.name)[0], MACHINES[path.read_bytes()[18]])
             for path in (release / "lib/native").rglob("*") if path.is_file()}
    assert len(found) == 4 * 2
    for jar in release.glob("lib/*.jar"):
        packed = [name for name in zipfile.ZipFile(jar).namelist() if name.endswith((".so", ".dll", ".dylib", ".jnilib"))]
        assert packed in ([], ["io/tarn/ec/libtarn-jerasure.so"]), jar.name


def test_its_files_name_its_version(release):
    version = release.name.removeprefix("tarn-")
    chart = yaml.safe_load((release / "deploy/helm/tarn/Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == version
    for name in "deploy/Dockerfile", "deploy/compose.yaml", "docs/deployment.md":
        assert set(re.findall(r"tarn[:-](\d+\.\d+\.\d+)", (release / name).read_text())) == {version}, name


def test_a_stranger_runs_the_main_job_with_only_bash_and_java(release, image, tmp_path):
    """The user has no name and no home, and can write nowhere but to the data folder: not even to /tmp."""
    (tools := tmp_path / "tools").mkdir()
    for name in "bash", "readlink":
        (tools / name).symlink_to(shutil.which(name, path="/usr/bin"))
    assert "Read-only file system" in image.start(["touch", "/tmp/file"], user="54321:54321").finish(1)
    host, data = lab.Host(), volume(tmp_path / "data", 54321)
    server = image.start(
        ["/elsewhere/bin/tarn", "server"], user="54321:54321", host=host, environment=ROOT_KEYS | {"PATH": "/tools"},
        mounts={"/elsewhere": release, "/tools": tools, "/data": data})
    wait_until_ok(server, f"http://{host.ip}:9000/_tarn/health/ready")

    client = Client(release, f"http://{host.ip}:9000")
    client.upload(tmp_path)
    client.tarn("cache", "warm", f"s3://{SNAPSHOT}")
    assert set(client.read(f"http://{host.ip}:9001").values()) == {"hit"}

    # zstd's library loads from the archive too.
    client.tarn("compression", "on", "data")
    text = b"the same line again\n" * 50_000
    client.s3().put_object(Bucket="data", Key="text", Body=text)
    assert client.s3().get_object(Bucket="data", Key="text")["Body"].read() == text
    with open(f"/proc/{server.process.pid}/maps") as loaded:
        assert re.search(r"/elsewhere/lib/native/.*zstd", loaded.read())
    assert ROOT_KEYS["TARN_ROOT_SECRET_KEY"] not in server.stop()


def test_systemd_accepts_the_unit_and_its_command_runs(release, image, tmp_path):
    units = {"/units": release / "deploy/systemd", "/tmp": volume(tmp_path / "tmp"), "/run": volume(tmp_path / "run")}
    for words in ["verify", "--man=no"], ["security", "--offline=true", "--threshold=20"]:
        said = image.start(["systemd-analyze", *words, "/units/tarn@node.service"], user="0:0", mounts=units).finish()
        assert "tarn@" not in said or words[0] == "security"  # verify only warns of a key that it does not know

    unit = configparser.ConfigParser(strict=False, interpolation=None)
    unit.read(release / "deploy/systemd/tarn@.service")
    service = unit["Service"]
    state = volume(tmp_path / "state", 999, mode=0o700)
    server = image.start(
        service["ExecStart"].replace("%i", "server").split(), user="999:999",
        environment=dict([service["Environment"].split("=")]), mounts={f"/var/lib/{service['StateDirectory']}": state})
    wait_until_ok(server, f"http://{image.host.ip}:9000/_tarn/health/ready")
    assert (state / "root-keys.sh").exists()
    server.process.terminate()
    server.finish(int(service["SuccessExitStatus"]))


@pytest.fixture
def client(release, image, tmp_path):
    """Of the image's own default command, with the dataset in it."""
    server = image.tarn(image.commands["CMD"], environment=ROOT_KEYS, mounts={"/data": volume(tmp_path / "data", 10001)})
    wait_until_ok(server, f"http://{image.host.ip}:9000/_tarn/health/ready")
    client = Client(release, f"http://{image.host.ip}:9000")
    client.upload(tmp_path)
    return client


def test_the_slurm_prolog_warms_and_never_fails_a_node(release, image, client, tmp_path):
    (tmp_path / "tarn").mkdir()
    settings = "".join(f"{name}={value}\n" for name, value in client.trainer_keys().items())

    def prolog(comment, more_settings=""):
        (tmp_path / "tarn/slurm.env").write_text(f"JAVA_HOME={image.environment['JAVA_HOME']}\n{settings}{more_settings}")
        return image.start(
            ["env", "-i", "SLURM_JOB_ID=7", f"SLURM_JOB_COMMENT={comment}", "/slurm/tarn-prolog"], user="0:0",
            mounts={"/slurm": release / "deploy/slurm", "/etc/tarn": tmp_path / "tarn",
                    "/tmp": volume(tmp_path / "tmp")}).finish()

    assert prolog("") == prolog("about something else") == ""
    assert "write tarn-warm=s3://" in prolog("tarn-warm=--pin")
    assert "not warm" in prolog("tarn-warm=s3://data/$(touch${IFS}/tmp/ran)")
    assert not (tmp_path / "tmp/ran").exists()
    assert "not warm" in prolog("tarn-warm=s3://data", "AWS_ENDPOINT_URL=http://127.0.0.1:9\n")
    assert "out of time" in prolog("tarn-warm=s3://data", "WARM_SECONDS=0\n")

    said = prolog(f"run=3 tarn-warm=s3://missing tarn-warm=s3://{SNAPSHOT}/train/")
    assert f"job 7: {len(FILES)} objects" in said and "all resident" in said
    assert set(client.read(f"http://{image.host.ip}:9001").values()) == {"hit"}


def test_the_csi_volume_mounts_as_its_driver_would(release, image, client, tmp_path):
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("FUSE is not allowed here")
    secret, persistent, _ = yaml.safe_load_all((release / "deploy/kubernetes/snapshot-volume.yaml").read_text())
    csi = persistent["spec"]["csi"]
    (mount := tmp_path / "mount").mkdir()
    rclone = subprocess.Popen(
        ["rclone", "mount", ":s3:" + csi["volumeHandle"].replace("imagenet", "data"), mount, "--s3-provider=AWS",
         "--s3-env-auth=true", f"--s3-endpoint=http://{image.host.ip}:9001", "--vfs-cache-mode=writes",
         f"--s3-region={secret['stringData']['region']}", f"--cache-dir={tmp_path / 'cache'}",
         *csi["volumeAttributes"]["options"].split()], env=os.environ | client.trainer_keys())
    try:
        wait_for(lambda: mount.is_mount() or rclone.poll() is not None, "the mount")
        assert digests(mount) == digests(tmp_path / "train")
    finally:
        rclone.terminate()  # which unmounts
        rclone.wait(timeout=60)
