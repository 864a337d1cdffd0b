"""A few objects of every way of being stored: in copies, in stripes, and in both."""

from harness import MIB
from load import content

SIZES = [10, 4096, 100_000, 900_000, 5 * MIB + 1]


class Dataset:
    def __init__(self, s3, bucket="data"):
        self.bucket, self.sizes = bucket, {}
        s3.create_bucket(Bucket=bucket)
        self.add(s3)

    def add(self, s3):
        for size in SIZES:
            key = f"key-{len(self.sizes)}"
            s3.put_object(Bucket=self.bucket, Key=key, Body=content(key, size))
            self.sizes[key] = size

    def verify(self, s3, bucket=None):
        """Reads it all, and returns what the cache said of each object."""
        sources = []
        for key, size in self.sizes.items():
            reply = s3.get_object(Bucket=bucket or self.bucket, Key=key)
            same = reply["Body"].read() == content(key, size)
            assert same, f"wrong bytes in {key}"
            sources.append(reply["ResponseMetadata"]["HTTPHeaders"].get("x-tarn-cache"))
        return sources
