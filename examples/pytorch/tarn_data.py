"""Two map-style datasets over a Tarn snapshot. Keys and certificates are found as for any boto3 program."""

import functools
import json
import os
import socket
from collections.abc import Callable, Sequence
from typing import Any

import boto3
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.httpsession import URLLib3Session

BLOCK = 512


class Clients:
    def __init__(self, endpoint: str) -> None:
        session = boto3.Session()
        self.s3 = session.client("s3", endpoint_url=endpoint)
        self.credentials = session.get_credentials()
        # Without TCP_NODELAY each request's body waits 40 ms for its head to be acknowledged.
        self.http = URLLib3Session(verify=os.environ.get("AWS_CA_BUNDLE", True),
                                   socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)])


@functools.cache
def clients(endpoint: str, _process_id: int) -> Clients:
    """One set for each process: a forked worker must not share its parent's sockets."""
    return Clients(endpoint)


class Samples:
    """One GET a sample. `decode` turns a key and its bytes into what the DataLoader collates."""

    def __init__(self, endpoint: str, snapshot: str, prefix: str, decode: Callable[[str, bytes], Any]) -> None:
        self.endpoint = endpoint.rstrip("/")
        self.snapshot = snapshot
        self.decode = decode
        # A snapshot never changes, so every rank lists the same keys in the same order.
        pages = self.clients.s3.get_paginator("list_objects_v2").paginate(Bucket=snapshot, Prefix=prefix)
        self.keys = [entry["Key"] for page in pages for entry in page.get("Contents", []) if entry["Key"][-1] != "/"]

    @property
    def clients(self) -> Clients:
        return clients(self.endpoint, os.getpid())

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, index: int) -> Any:
        key = self.keys[index]
        return self.decode(key, self.clients.s3.get_object(Bucket=self.snapshot, Key=key)["Body"].read())


class BatchedSamples(Samples):
    """One request a batch of up to 10,000: a DataLoader calls `__getitems__` if there is one."""

    def __getitems__(self, indices: Sequence[int]) -> list[Any]:
        keys = [self.keys[index] for index in indices]
        request = AWSRequest("POST", f"{self.endpoint}/{self.snapshot}?batch", data=json.dumps(keys).encode())
        S3SigV4Auth(self.clients.credentials.get_frozen_credentials(), "s3", "us-east-1").add_auth(request)
        reply = self.clients.http.send(request.prepare())
        if reply.status_code != 200:
            raise OSError(f"batch read of {self.snapshot}: HTTP {reply.status_code}: {reply.text}")
        return [self.decode(key, data) for key, data in zip(keys, files_in(reply.content), strict=True)]


def files_in(tar: bytes) -> list[bytes]:
    """The contents of a batch's tar, each under 8 GiB. `tarfile` would take longer than all the rest of the read."""
    files = []
    start = 0
    while start + BLOCK <= len(tar) and tar[start]:
        size = int(tar[start + 124:start + 135], 8)
        if tar[start + 156] != ord("x"):  # a PAX header, which holds the next file's long name
            files.append(tar[start + BLOCK:start + BLOCK + size])
        start += BLOCK + size + -size % BLOCK
    if tar[start:start + 2 * BLOCK] != bytes(2 * BLOCK):
        raise OSError("the batch was cut short")
    return files
