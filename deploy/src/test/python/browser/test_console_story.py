"""The work that people come to the console for."""

import contextlib
import copy
import json
import random
import re
import threading

from harness import MIB, TARN, error_of, keys_of, run
from selenium.webdriver import ActionChains, Keys


def take_snapshot(console, name, message):
    console.click("Take a snapshot")
    console.fill("Name", name)
    console.fill("Message", message)
    console.confirm("Take it")
    console.sees(message)


def test_governance_story(console, server, s3, tmp_path):
    console.open("buckets")
    console.click("New bucket")
    console.fill("Name", "reviews")
    console.confirm("Create")
    console.sees("Nothing is here")
    console.picture("empty-folder")
    (tmp_path / "train").mkdir()
    for number in range(1, 9):
        (tmp_path / f"train/{number}.txt").write_text("A fine film.\n" * number * 700)
    console.upload(tmp_path / "train", folder=True)
    console.sees("8 of 8 files uploaded")
    console.click("Dismiss")

    console.click("Snapshots")
    console.sees("No snapshots yet")
    take_snapshot(console, "v1", "First labelled set")
    console.click("Pin", row="v1")
    console.fill("Reason", "Training set of sentiment-1")
    console.picture("pin")
    console.confirm("Pin")
    console.sees("Standing")
    console.click("More", row="v1")
    console.picture("more")
    console.click("Delete")
    console.click("Delete")
    console.sees("reviews--snap-v1 is pinned")
    console.confirm("Cancel")

    console.open("object", bucket="reviews", key="train/2.txt")
    console.sees("A fine film.")
    console.picture("object")
    console.click("Delete")
    console.confirm("Delete")
    s3.put_object(Bucket="reviews", Key="train/1.txt", Body=b"Too long.")
    s3.put_object(Bucket="reviews", Key="train/9.txt", Body=b"Loved it.")
    console.click("Compare")
    console.sees("train/1.txt changed", "train/2.txt removed", "train/9.txt added")
    console.picture("compare")

    console.click("Snapshots")
    take_snapshot(console, "v2", "Without the withdrawn review")
    console.click("More", row="v1")
    console.click("Clone")
    console.fill("Name", "experiment")
    console.confirm("Clone")
    console.sees("No snapshots yet")
    take_snapshot(console, "run1", "Inputs of the first run")
    s3.create_bucket(Bucket="models")
    s3.put_object(Bucket="models", Key="sentiment-1", Body=b"\0", Metadata={"tarn-inputs": "experiment--snap-run1"})
    console.open("object", bucket="models", key="sentiment-1")
    console.click("Trace")
    console.sees("Made from experiment--snap-run1", "experiment was cloned from reviews--snap-v1")
    console.picture("lineage")
    console.open("lineage", bucket="reviews", key="train/2.txt")
    console.sees("models/sentiment-1 experiment--snap-run1")

    console.click("Snapshots")
    console.sees("reviews v1 v2 now experiment cloned run1 now")
    console.click("Manifest", row="v1")
    console.click("Export")
    name, manifest = console.take_download()
    assert name == "reviews--snap-v1.manifest"
    assert f"root {console.value('Root digest')}\n" in manifest.decode()
    console.picture("manifest")
    console.confirm("Close")
    (tmp_path / name).write_bytes(manifest)
    verified = run(TARN, "snapshot", "verify", tmp_path / name, environment=server.client_environment)
    assert b"8 matched" in verified.stdout

    console.click("More", row="v1")
    console.click("Restore")
    console.click("Restore")
    console.sees("Restored.")
    console.confirm("Close")
    assert keys_of(s3, "reviews") == [f"train/{number}.txt" for number in range(1, 9)]
    console.sees("restored")
    console.picture("snapshots")
    console.click("Release")
    console.fill("Reason", "The model was retired")
    console.confirm("Release")
    console.sees("Released")

    console.click("Audit trail")
    console.sees("admin:release", "admin:clone")
    console.picture("audit")
    console.fill("Containing", "Training set" + Keys.ENTER)
    console.until(lambda: "admin:clone" not in console.text(), "the search")
    console.click("Details", row="admin:pin")
    console.sees("reason Training set of sentiment-1")


def test_upload_in_parts_replace_and_download(console, s3, bucket, tmp_path):
    content = random.Random(1).randbytes(40 * MIB + 1)
    (tmp_path / "shard 0.tar").write_bytes(content)
    (tmp_path / "empty").touch()
    s3.put_object(Bucket=bucket, Key="in/empty", Body=b"old")
    console.open("files", bucket=bucket, prefix="in/")
    console.upload(tmp_path / "shard 0.tar", tmp_path / "empty")
    console.sees("1 of 2 files uploaded", "An object has this name")
    console.picture("upload")
    assert s3.head_object(Bucket=bucket, Key="in/empty")["ContentLength"] == 3
    console.click("Replace")
    console.sees("2 of 2 files uploaded")
    assert s3.head_object(Bucket=bucket, Key="in/empty")["ContentLength"] == 0
    assert s3.head_object(Bucket=bucket, Key="in/shard 0.tar")["ETag"].endswith('-3"')
    console.click("Download", row="shard 0.tar")
    assert console.take_download() == ("shard 0.tar", content)


def test_a_cancelled_upload_leaves_nothing(console, s3, bucket, tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(6000 * MIB)
    console.open("files", bucket=bucket)
    console.upload(tmp_path / "huge")
    console.until(lambda: re.search(r"MiB of 5.86 GiB", console.text()), "progress")
    console.click("Cancel")
    console.sees("Cancelled", "Nothing is here")
    assert "Uploads" not in s3.list_multipart_uploads(Bucket=bucket)
    assert error_of(s3.head_object, Bucket=bucket, Key="huge")["Code"] == "404"
    console.click("Delete the bucket")
    console.confirm("Delete")
    assert error_of(s3.head_bucket, Bucket=bucket)["Code"] == "404"


def test_paging_and_search(console, s3, bucket):
    for number in range(105):
        s3.put_object(Bucket=bucket, Key=f"many/{number:03}.bin")
    console.open("files", bucket=bucket)
    console.click("many/")
    console.sees("000.bin", "099.bin")
    console.picture("files")
    console.click("Next")
    console.sees("Page 2", "104.bin")
    assert "099.bin" not in console.text()
    console.click("Previous")
    console.sees("000.bin")
    console.driver.find_element("name", "start").send_keys("103" + Keys.ENTER)
    console.until(lambda: re.findall(r"\d+\.bin", console.text()) == ["103.bin"], "the search")


def test_by_keyboard_alone(console, server, bucket):
    def press(*keys):
        ActionChains(console.driver).send_keys(*keys).perform()

    def focused():
        return console.script("return document.activeElement.textContent.trim()")

    console.open("snapshots", bucket=bucket)
    console.until(lambda: press(Keys.TAB) or focused() == "Take a snapshot", "the button's turn")
    press(Keys.ENTER, Keys.ESCAPE)
    assert focused() == "Take a snapshot"
    press(Keys.ENTER, "typed", Keys.TAB, "No mouse", Keys.ENTER)
    console.sees("No mouse")
    server.s3().head_bucket(Bucket=f"{bucket}--snap-typed")


@contextlib.contextmanager
def traffic(server, bucket):
    """Writes, and reads through the cache, until the block ends."""
    done = threading.Event()
    cache = copy.copy(server)
    cache.endpoint = server.cache_endpoint()
    direct, cached = server.s3(), cache.s3()

    def work():
        while not done.wait(0.02):
            direct.put_object(Bucket=bucket, Key="log", Body=bytes(50_000))
            cached.get_object(Bucket=bucket, Key="shard")["Body"].read()

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_an_operators_pages(console, server, s3):
    s3.create_bucket(Bucket="images")
    s3.put_object(Bucket="images", Key="shard", Body=bytes(MIB))
    console.open("residency", bucket="images")
    console.sees("In the cache 0%")
    console.click("Warm")
    console.field("Pin it there").click()
    console.click("Warm")
    console.sees("1 MiB of 1 MiB is in the cache")
    console.confirm("Close")
    console.sees("In the cache 100%", "Pinned 1 MiB")
    console.picture("residency")
    console.open("cache")
    console.sees("images 100% of 1 MiB")
    console.picture("cache")

    with traffic(server, "images"):
        console.click("Overview")
        console.sees("The store is healthy", "6 of 6", "Of reads 100%")
        rates = re.compile(r"Read [1-9].*iB/s Written [1-9].* p99 [\d.]+ m?s")
        console.until(lambda: rates.search(console.text()), "the charts")
        console.picture("overview")
    console.open("buckets")
    console.picture("buckets")

    console.click("Nodes")
    console.click("Pause", row="nodes/2")
    console.confirm("Pause")
    console.sees("maintenance")
    console.picture("nodes")
    console.click("Resume")
    console.confirm("Resume")

    console.click("Copies")
    console.click("Back up now")
    console.confirm("Back up")
    console.sees("Nothing is mirrored", "Restores to")
    console.picture("copies")

    console.click("QoS")
    console.sees("Everyone shares fairly")
    console.click("New policy")
    console.fill("Name", "images")
    console.fill("Bandwidth floor", "80")
    console.fill("Bandwidth ceiling", "50")
    console.click("Save")
    console.until(lambda: console.driver.find_elements("css selector", "dialog [role=alert]"), "the refusal")
    console.picture("qos-refused")
    console.fill("Bandwidth ceiling", "500")
    console.confirm("Save")
    console.sees("80 MiB/s 500 MiB/s")
    console.picture("qos")
    listed = run(TARN, "qos", "list", "--json", environment=server.client_environment)
    assert json.loads(listed.stdout.splitlines()[0])["maxBandwidth"] == 500 * MIB
    console.click("Remove")
    console.confirm("Remove")
    console.sees("Everyone shares fairly")


def test_the_audit_bucket_gives_every_gateways_lines(console, server, s3, bucket):
    run(TARN, "audit", "set", "--bucket", bucket, environment=server.client_environment)
    key = console.until(lambda: [key for key in keys_of(s3, bucket) if key.startswith("change/")], "a delivery")[-1]
    console.open("audit", day=key.split("/")[1], containing=bucket)
    console.sees("From every gateway", "s3:CreateBucket")
    run(TARN, "audit", "reset", environment=server.client_environment)
