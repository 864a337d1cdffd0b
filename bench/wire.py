"""An S3 client light enough to share two cores with the server: one thread, raw keep-alive sockets, digests made once.

A job is a generator over one connection. It yields the epoll event that it waits for.
"""

import base64
import functools
import hashlib
import hmac
import itertools
import random
import re
import select
import socket
import ssl
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from awscrt.checksums import crc64nvme

MIB = 1 << 20
LARGEST_BODY = 64 * MIB
CHUNK = 128 << 10  # as the AWS SDK for Java signs them
STALL_SECONDS = 120
NOISE = memoryview(random.randbytes(LARGEST_BODY + MIB))
SHIFTS = itertools.cycle(range(MIB))
DISCARD = memoryview(bytearray(MIB))
EMPTY_SHA256 = hashlib.sha256().hexdigest()
BLOCKED = BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError
LENGTH = re.compile(rb"\ncontent-length: *(\d+)", re.IGNORECASE)

Pieces = list[bytes | memoryview]


class Failed(Exception):
    """The store refused a request, or answered it wrongly."""


class Body:
    """Random bytes. No two bodies share a block, since Garage would store that once."""

    def __init__(self, size: int) -> None:
        self.data = NOISE[next(SHIFTS):][:size]

    @functools.cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @functools.cached_property
    def crc64(self) -> bytes:
        return base64.b64encode(crc64nvme(self.data).to_bytes(8))

    @functools.cached_property
    def hashed_chunks(self) -> list[tuple[memoryview, str]]:
        return [(chunk, hashlib.sha256(chunk).hexdigest()) for chunk in [*self.chunks(CHUNK), self.data[:0]]]

    def chunks(self, size: int) -> list[memoryview]:
        return [self.data[start:start + size] for start in range(0, len(self.data), size)]


class Signer:
    """Makes requests. Keys and queries must come encoded, and queries sorted. Its date is good for 15 minutes."""

    def __init__(self, environment: Mapping[str, str], bucket: str) -> None:
        self.host = urlsplit(environment["AWS_ENDPOINT_URL"]).netloc
        self.bucket = bucket
        self.date = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        self.scope = f"{self.date[:8]}/us-east-1/s3/aws4_request"
        self.credential = f"{environment['AWS_ACCESS_KEY_ID']}/{self.scope}"
        key = f"AWS4{environment['AWS_SECRET_ACCESS_KEY']}".encode()
        for word in self.scope.split("/"):
            key = hmac.digest(key, word.encode(), "sha256")
        self.key = key

    def sign(self, algorithm: str, text: str) -> str:
        return hmac.digest(self.key, f"{algorithm}\n{self.date}\n{self.scope}\n{text}".encode(), "sha256").hex()

    def head(self, method: str, key: str, query: str, length: int, payload: str,
             headers: Mapping[str, str]) -> tuple[bytes, str]:
        """The request's head, and its signature."""
        path = f"/{self.bucket}/{key}" if key else f"/{self.bucket}"
        always = {"host": self.host, "x-amz-content-sha256": payload, "x-amz-date": self.date}
        signed = sorted([*always.items(), *headers.items()])
        names = ";".join([name for name, _ in signed])
        lines = "".join([f"{name}:{value}\n" for name, value in signed])
        canonical = f"{method}\n{path}\n{query}\n{lines}\n{names}\n{payload}"
        signature = self.sign("AWS4-HMAC-SHA256", hashlib.sha256(canonical.encode()).hexdigest())
        head = (f"{method} {path}{query and '?'}{query} HTTP/1.1\n{lines}content-length:{length}\n"
                f"authorization:AWS4-HMAC-SHA256 Credential={self.credential}, SignedHeaders={names},"
                f" Signature={signature}\n\n")
        return head.replace("\n", "\r\n").encode(), signature

    def request(self, method: str, key: str = "", query: str = "", body: bytes = b"", **headers: str) -> Pieces:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return [self.head(method, key, query, len(body), hashlib.sha256(body).hexdigest(), headers)[0] + body]

    def put_unsigned(self, key: str, body: Body, query: str = "") -> Pieces:
        return [self.head("PUT", key, query, len(body.data), "UNSIGNED-PAYLOAD", {})[0], body.data]

    def put_signed(self, key: str, body: Body) -> Pieces:
        return [self.head("PUT", key, "", len(body.data), body.sha256, {})[0], body.data]

    def put_with_trailer(self, key: str, body: Body) -> Pieces:
        pieces: Pieces = []
        for chunk in body.chunks(MIB):  # as botocore cuts them
            pieces += b"%x\r\n" % len(chunk), chunk, b"\r\n"
        pieces.append(b"0\r\nx-amz-checksum-crc64nvme:%s\r\n\r\n" % body.crc64)
        headers = chunked(body) | {"x-amz-trailer": "x-amz-checksum-crc64nvme"}
        head, _ = self.head("PUT", key, "", sum(map(len, pieces)), "STREAMING-UNSIGNED-PAYLOAD-TRAILER", headers)
        return [head, *pieces]

    def put_signed_chunks(self, key: str, body: Body) -> Pieces:
        framing = len(";chunk-signature=\r\n\r\n") + 64
        length = sum(len(f"{len(chunk):x}") + framing + len(chunk) for chunk, _ in body.hashed_chunks)
        head, signature = self.head("PUT", key, "", length, "STREAMING-AWS4-HMAC-SHA256-PAYLOAD", chunked(body))
        pieces: Pieces = [head]
        for chunk, sha256 in body.hashed_chunks:
            signature = self.sign("AWS4-HMAC-SHA256-PAYLOAD", f"{signature}\n{EMPTY_SHA256}\n{sha256}")
            pieces += f"{len(chunk):x};chunk-signature={signature}\r\n".encode(), chunk, b"\r\n"
        return pieces


def chunked(body: Body) -> dict[str, str]:
    return {"content-encoding": "aws-chunked", "x-amz-decoded-content-length": str(len(body.data))}


class Reply(NamedTuple):
    head: bytes
    body: bytes


class Connection:
    def __init__(self, endpoint: str, tls: ssl.SSLContext | None) -> None:
        url = urlsplit(endpoint)
        self.socket = socket.create_connection((url.hostname, url.port), STALL_SECONDS)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname=url.hostname)
        self.socket.setblocking(False)
        self.tls = bool(tls)

    def call(self, request: Pieces, discard: int | None = None) -> Generator[int, None, Reply]:
        """A reply of status 200 or 206. With `discard`, its body must have that length, and is read but not kept."""
        yield from self.send(request[:])
        yield select.EPOLLIN
        data = b""
        while b"\r\n\r\n" not in data:
            data += yield from self.receive()
        head, _, body = data.partition(b"\r\n\r\n")
        good = head[9:12] in (b"200", b"206")
        if not (found := LENGTH.search(head)):
            while not body.endswith(b"\r\n0\r\n\r\n") and body != b"0\r\n\r\n":
                body += yield from self.receive()
            body = unchunk(body)
        elif good and discard is not None:
            yield from self.skip(int(found[1]) - len(body))
        else:
            body = bytearray(body)
            while len(body) < int(found[1]):
                body += yield from self.receive()
        if not good or discard not in (None, int(found[1]) if found else len(body)):
            raise Failed(f"{head.splitlines()[0].decode()}: {bytes(body[:300])!r}")
        return Reply(head, bytes(body))

    def send(self, pieces: Pieces) -> Iterator[int]:
        while pieces:
            try:
                sent = self.socket.send(pieces[0]) if self.tls else self.socket.sendmsg(pieces[:512])
            except BLOCKED:
                yield select.EPOLLOUT
                continue
            while pieces and sent >= len(pieces[0]):
                sent -= len(pieces.pop(0))
            if sent:
                pieces[0] = pieces[0][sent:]

    def receive(self) -> Generator[int, None, bytes]:
        while True:
            try:
                if data := self.socket.recv(64 << 10):
                    return data
                raise Failed("it closed the connection")
            except BLOCKED:
                yield select.EPOLLIN

    def skip(self, left: int) -> Iterator[int]:
        while left:
            try:
                if not (read := self.socket.recv_into(DISCARD, min(left, MIB))):
                    raise Failed("it closed the connection")
                left -= read
            except BLOCKED:
                yield select.EPOLLIN


def unchunk(data: bytes) -> bytes:
    chunks, start = [], 0
    while size := int(data[start:(end := data.index(b"\r\n", start))], 16):
        chunks.append(data[end + 2:end + 2 + size])
        start = end + size + 4
    return b"".join(chunks)


Job = Callable[[Connection], Iterator[int]]


def run(connections: Sequence[Connection], jobs: Iterator[Job]) -> int:
    """Each connection takes the next job as it ends the last. Returns how many there were."""
    done = 0

    def work(connection: Connection) -> Iterator[int]:
        nonlocal done
        for job in jobs:
            yield from job(connection)
            done += 1

    workers = {connection.socket.fileno(): work(connection) for connection in connections}
    awaited = dict.fromkeys(workers, select.EPOLLOUT)
    with select.epoll() as poll:
        for descriptor, event in awaited.items():
            poll.register(descriptor, event)
        while workers:
            if not (ready := poll.poll(STALL_SECONDS)):
                raise Failed(f"no answer in {STALL_SECONDS} s")
            for descriptor, _ in ready:
                if (event := next(workers[descriptor], None)) is None:
                    poll.unregister(descriptor)
                    del workers[descriptor]
                elif event != awaited[descriptor]:
                    poll.modify(descriptor, event)
                    awaited[descriptor] = event
    return done
