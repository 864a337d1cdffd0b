"""A pipeline writes Parquet with pyarrow or s3fs, and a trainer reads it from a snapshot. See docs/clients.md."""

import random

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.fs
import pyarrow.parquet as pq
import pytest
import s3fs
from harness import AWKWARD_NAMES, digests, keys_of

ROWS = 12_000


def arrow_files(user):
    return pyarrow.fs.S3FileSystem(
        endpoint_override=user["AWS_ENDPOINT_URL"], region="us-east-1", tls_ca_file_path=user.get("AWS_CA_BUNDLE"),
        access_key=user["AWS_ACCESS_KEY_ID"], secret_key=user["AWS_SECRET_ACCESS_KEY"])


def s3fs_files(user):
    return s3fs.S3FileSystem(
        endpoint_url=user["AWS_ENDPOINT_URL"], key=user["AWS_ACCESS_KEY_ID"], secret=user["AWS_SECRET_ACCESS_KEY"],
        client_kwargs={"region_name": "us-east-1", "verify": user.get("AWS_CA_BUNDLE")},
        default_block_size=5 << 20)


def samples(seed):
    """Two partitions: one small, and one that takes a multipart upload."""
    rng = random.Random(seed)
    return pa.table({
        "id": range(ROWS),
        "image": [rng.randbytes(1000) for _ in range(ROWS)],
        "split": ["held out/é" if row < 100 else "train" for row in range(ROWS)]})


@pytest.mark.parametrize("connect", [arrow_files, s3fs_files])
def test_a_snapshot_keeps_a_dataset(server, s3, bucket, pipeline, connect):
    writer, reader = connect(pipeline), connect(server.add_user("trainer", bucket))

    def write(table):
        pq.write_to_dataset(table, f"{bucket}/samples", filesystem=writer, partition_cols=["split"],
                            existing_data_behavior="delete_matching", row_group_size=1000)

    def read(source, **selection):
        dataset = ds.dataset(f"{source}/samples", filesystem=reader, partitioning="hive")
        return dataset.to_table(**selection).sort_by("id")

    write(old := samples(1))
    assert any("-" in found["ETag"] for found in s3.list_objects_v2(Bucket=bucket)["Contents"]), "no multipart upload"
    s3.create_bucket(Bucket=(snapshot := f"{bucket}--snap-v1"))
    write(new := samples(2))
    assert read(bucket).equals(new)
    assert read(snapshot).equals(old)
    assert read(snapshot, columns=["id"], filter=ds.field("id") >= ROWS - 5).equals(old.select(["id"])[-5:])
    with pytest.raises(OSError, match="(?i)denied"):
        pq.write_table(old[:1], f"{bucket}/forbidden.parquet", filesystem=reader)


def test_s3fs_puts_copies_gets_and_removes(s3, bucket, pipeline, tree, tmp_path):
    files = s3fs_files(pipeline)
    files.put(str(tree), f"{bucket}/first", recursive=True)
    assert files.find(bucket) == sorted(f"{bucket}/first/{name}" for name in AWKWARD_NAMES)
    files.copy(f"{bucket}/first", f"{bucket}/second", recursive=True)
    files.get(f"{bucket}/second", str(tmp_path / "down"), recursive=True)
    assert digests(tmp_path / "down") == digests(tree)
    files.rm([f"{bucket}/first", f"{bucket}/second"], recursive=True)
    assert keys_of(s3, bucket) == []
