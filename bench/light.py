"""An S3 connection over plain HTTP, for loads that boto3 is too slow to make. It retries nothing."""

import asyncio
import functools
import hashlib
import hmac
import re
import time
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit

KEYS = {"TARN_ROOT_ACCESS_KEY": "bench-access-key", "TARN_ROOT_SECRET_KEY": "bench-secret-key"}
ACCESS_KEY, SECRET_KEY = KEYS.values()
SIGNED = "host;x-amz-content-sha256;x-amz-date"
PATIENCE_SECONDS = 120


class Wrong(Exception):
    """The server's answer is not the one that was due."""


class Reply(NamedTuple):
    head: bytes
    body: bytes

    def length(self) -> int | None:
        found = re.search(rb"(?i)\ncontent-length: (\d+)", self.head)
        return int(found[1]) if found else None


@functools.cache
def signing_key(scope: str) -> bytes:
    parts = scope.encode().split(b"/")
    return functools.reduce(lambda key, part: hmac.digest(key, part, "sha256"), parts, f"AWS4{SECRET_KEY}".encode())


class Connection:
    def __init__(self, endpoint: str):
        self.address = urlsplit(endpoint)

    async def __aenter__(self) -> "Connection":
        self.reader, self.writer = await asyncio.open_connection(self.address.hostname, self.address.port, limit=1 << 20)
        return self

    async def __aexit__(self, *_: object) -> None:
        self.writer.close()

    async def call(self, method: str, path: str, query: dict[str, str] | None = None, body: bytes = b"",
                   headers: str = "", status: int = 200) -> Reply:
        """The path must need no escaping."""
        encoded = urlencode(sorted(query.items()), quote_via=quote) if query else ""
        stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        scope = f"{stamp[:8]}/us-east-1/s3/aws4_request"
        signed = f"host:{self.address.netloc}\nx-amz-content-sha256:UNSIGNED-PAYLOAD\nx-amz-date:{stamp}\n"
        digest = hashlib.sha256(f"{method}\n{path}\n{encoded}\n{signed}\n{SIGNED}\nUNSIGNED-PAYLOAD".encode())
        text = f"AWS4-HMAC-SHA256\n{stamp}\n{scope}\n{digest.hexdigest()}"
        head = (f"{method} {path}{encoded and '?'}{encoded} HTTP/1.1\n{signed}{headers}content-length:{len(body)}\n"
                f"authorization:AWS4-HMAC-SHA256 Credential={ACCESS_KEY}/{scope}, SignedHeaders={SIGNED}, "
                f"Signature={hmac.digest(signing_key(scope), text.encode(), 'sha256').hex()}\n\n")
        self.writer.write(head.replace("\n", "\r\n").encode() + body)
        async with asyncio.timeout(PATIENCE_SECONDS):
            reply = Reply(await self.reader.readuntil(b"\r\n\r\n"), b"")
            answered = int(reply.head[9:12])
            if method != "HEAD" and answered != 204:
                reply = Reply(reply.head, await self.read_body(reply.length()))
        if answered != status:
            raise Wrong(f"{method} {path}: {answered} in place of {status}: {reply.body[:400]!r}")
        return reply

    async def read_body(self, length: int | None) -> bytes:
        if length is not None:
            return await self.reader.readexactly(length)
        chunks: list[bytes] = []
        while not chunks or chunks[-1]:
            size = int(await self.reader.readline(), 16)
            chunks.append((await self.reader.readexactly(size + 2))[:-2])
        return b"".join(chunks)

    async def page(self, bucket: str, prefix: str, after: str = "", delimiter: str = "") -> bytes:
        query = {"list-type": "2", "prefix": prefix, "start-after": after, "delimiter": delimiter}
        return (await self.call("GET", f"/{bucket}", {name: value for name, value in query.items() if value})).body
