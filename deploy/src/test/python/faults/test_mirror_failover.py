"""Mirrors run on the namespace's leader, which here has no gateway, and move with it."""

from cluster import ACCESS_KEY, SECRET_KEY, eventually
from dataset import Dataset
from harness import wait_for


def test_a_new_leader_finishes_the_pass_and_imports(new_cluster):
    cluster, elsewhere = new_cluster(), new_cluster()
    *_, gateway = cluster.add(*["metadata,storage"] * 3, "storage,gateway")
    far = elsewhere.add_server().start()
    cluster.start().wait_whole()
    far.wait_ready()
    far.s3().create_bucket(Bucket="data")
    s3 = gateway.s3(retries=True)
    data = Dataset(s3)

    def run(name):
        return eventually(lambda: gateway.admin("run-mirror", name=name), "a pass")[-1]["state"]

    gateway.admin("add-remote", name="far", url=far.endpoint, accessKey=ACCESS_KEY, secretKey=SECRET_KEY)
    gateway.admin("add-mirror", name="out", bucket="data", remote="far", remoteBucket="data", everySeconds=1)
    assert run("out") == "current"
    with far.paused():
        data.add(s3)
        wait_for(lambda: any("pass" in line for line in gateway.admin("list-mirrors")), "a pass to begin")
        eventually(cluster.leader, "a leader").stop()
    wait_for(lambda: run("out") == "current", "the mirror to catch up")
    data.verify(far.s3())

    s3.create_bucket(Bucket="back")
    s3.put_bucket_encryption(Bucket="back", ServerSideEncryptionConfiguration={
        "Rules": [{"ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"}}]})
    gateway.admin("add-import", name="in", bucket="back", remote="far", remoteBucket="data")
    wait_for(lambda: run("in") == "current", "the import")
    data.verify(s3, "back")
    assert s3.head_object(Bucket="back", Key="key-0")["ServerSideEncryption"] == "AES256"
