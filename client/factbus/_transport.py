"""HTTP to the gateway."""

import asyncio
import os
import secrets
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import NamedTuple

import aiohttp
import msgspec

from factbus._backoff import Backoff
from factbus._coalesce import Coalescer
from factbus._local import read_local
from factbus.errors import ERRORS, Busy, FactbusError, Invalid, Unauthorized, Unavailable
from factbus.models import MAX_BATCH, SEQ_HEADER, ErrorReply, Problem

Query = Mapping[str, object]

# Above the 25 seconds for which the gateway may hold a request.
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=5, sock_read=35)
_LONGEST_LINE = 2**20


class Response(NamedTuple):
    body: bytes
    seq: int


class _BatchResult(msgspec.Struct):
    reply: msgspec.Raw = msgspec.Raw()
    error: Problem | None = None


_decode_batch = msgspec.json.Decoder(dict[str, list[_BatchResult]]).decode


def encode(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise Invalid(f"the request cannot be written as JSON: {error}") from None


def error_of(problem: Problem) -> FactbusError:
    return ERRORS.get(problem.code, FactbusError)(problem.message)


class Transport:
    def __init__(self, url: str | None, token: str | None, patience: float) -> None:
        url, token = url or os.environ.get("FACTBUS_URL"), token or os.environ.get("FACTBUS_TOKEN")
        if not url:
            local = read_local("FACTBUS_URL and FACTBUS_TOKEN")
            url, token = local.url, token or local.token
        if not url.startswith(("http://", "https://")):
            raise Invalid("the URL must start with http:// or https://")
        # The local admin token is never sent to a URL that was named.
        if not token or not token.strip().isprintable():
            raise Unauthorized("set FACTBUS_TOKEN to a token from `factbus token create`")
        self.url = url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {token.strip()}", "Content-Type": "application/json"}
        self._patience = patience
        self._session: aiohttp.ClientSession | None = None
        # Counting each started kilobyte keeps a request within the limits of both count and size.
        self._writes = Coalescer(
            self._send_writes, concurrency=2, limit=MAX_BATCH, size=lambda write: len(write[1]) // 1024 + 1
        )

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None

    async def request(
        self,
        method: str,
        path: str,
        body: bytes | None = None,
        query: Query | None = None,
        *,
        retry: bool = False,
    ) -> Response:
        """With `retry`, the request carries a key that makes it take effect once, however often it is sent."""
        headers = {"Idempotency-Key": secrets.token_hex(16)} if retry else None
        deadline, backoff = time.monotonic() + self._patience, Backoff(0.1)
        while True:
            try:
                async with self.open(method, path, body, query, headers) as response:
                    return Response(await response.read(), int(response.headers.get(SEQ_HEADER, 0)))
            except (Busy, Unavailable) as error:
                delay = backoff.next() + isinstance(error, Busy)  # a full backlog asks for a second
                if not retry or time.monotonic() + delay > deadline:
                    raise
                await asyncio.sleep(delay)

    async def write(self, tool: str, arguments: bytes) -> Response:
        """Concurrent writes share a request. `arguments` must hold a `request_id`, since it may be retried."""
        return await self._writes((tool, arguments))

    async def _send_writes(self, writes: list[tuple[str, bytes]]) -> list[Response | Exception]:
        if len(writes) == 1:
            return [await self.request("POST", f"/v1/tools/{writes[0][0]}", writes[0][1], retry=True)]
        calls = [{"tool": tool, "arguments": msgspec.Raw(arguments)} for tool, arguments in writes]
        body, seq = await self.request("POST", "/v1/batch", encode({"calls": calls}), retry=True)
        results = _decode_batch(body)["results"]
        return [error_of(one.error) if one.error else Response(bytes(one.reply), seq) for one in results]

    @asynccontextmanager
    async def open(
        self,
        method: str,
        path: str,
        body: bytes | None = None,
        query: Query | None = None,
        headers: Mapping[str, str] | None = None,
        silence: float | None = None,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """`silence` is how long the gateway may say nothing before it counts as gone."""
        self._session = self._session or aiohttp.ClientSession(
            headers=self._headers,
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            read_bufsize=_LONGEST_LINE,
        )
        try:
            async with self._session.request(
                method,
                self.url + path,
                data=body,
                params={name: str(value) for name, value in (query or {}).items() if value is not None},
                headers=headers,
                timeout=aiohttp.ClientTimeout(sock_connect=5, sock_read=silence) if silence else _TIMEOUT,
                allow_redirects=False,
            ) as response:
                if response.status >= 300:
                    raise self._refusal(response.status, await response.read())
                yield response
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unavailable(f"no answer from {self.url}: {error or type(error).__name__}") from error

    def _refusal(self, status: int, body: bytes) -> FactbusError:
        try:
            return error_of(msgspec.json.decode(body, type=ErrorReply).error)
        except (msgspec.DecodeError, UnicodeDecodeError):
            kind = Unavailable if status >= 500 else FactbusError
            return kind(f"{self.url} answered {status}, and not as Factbus would")
