"""An asyncio S3 connection over plain HTTP, for clients that pause between requests. It retries nothing."""

import asyncio
import functools
import time
from urllib.parse import quote, urlencode, urlsplit

from common import Server
from wire import LENGTH, STALL_SECONDS, Failed, Reply, Signer


@functools.lru_cache
def signer(server: Server, endpoint: str, bucket: str, _minute: int) -> Signer:
    return Signer(server.client_environment | {"AWS_ENDPOINT_URL": endpoint}, bucket)


def length_of(head: bytes) -> int | None:
    found = LENGTH.search(head)
    return int(found[1]) if found else None


class Connection:
    def __init__(self, server: Server, endpoint: str = ""):
        self.server, self.endpoint = server, endpoint or server.endpoint

    async def __aenter__(self) -> "Connection":
        url = urlsplit(self.endpoint)
        self.reader, self.writer = await asyncio.open_connection(url.hostname, url.port, limit=1 << 20)
        return self

    async def __aexit__(self, *_: object) -> None:
        self.writer.close()

    async def call(self, method: str, bucket: str, key: str = "", query: str = "", body: bytes = b"",
                   status: int = 200, **headers: str) -> Reply:
        signing = signer(self.server, self.endpoint, bucket, int(time.time() / 60))
        self.writer.writelines(signing.request(method, key, query, body, **headers))
        async with asyncio.timeout(STALL_SECONDS):
            head = await self.reader.readuntil(b"\r\n\r\n")
            answered = int(head[9:12])
            answer = b"" if method == "HEAD" or answered == 204 else await self.read_body(length_of(head))
        if answered != status:
            raise Failed(f"{method} {bucket}/{key}: {answered} in place of {status}: {answer[:400]!r}")
        return Reply(head, answer)

    async def read_body(self, length: int | None) -> bytes:
        if length is not None:
            return await self.reader.readexactly(length)
        chunks: list[bytes] = []
        while not chunks or chunks[-1]:
            size = int(await self.reader.readuntil(), 16)
            chunks.append((await self.reader.readexactly(size + 2))[:-2])
        return b"".join(chunks)

    async def page(self, bucket: str, prefix: str, after: str = "", delimiter: str = "") -> bytes:
        asked = {"delimiter": delimiter, "list-type": "2", "prefix": prefix, "start-after": after}
        query = urlencode({name: value for name, value in asked.items() if value}, quote_via=quote)
        return (await self.call("GET", bucket, query=query)).body
