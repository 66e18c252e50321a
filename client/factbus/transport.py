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

from factbus.errors import ERRORS, Busy, FactbusError, Invalid, Unauthorized, Unavailable
from factbus.local import read_local
from factbus.models import SEQ_HEADER, ErrorReply, Problem

Query = Mapping[str, object]

# Above the 25 seconds for which the gateway may hold a request.
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=5, sock_read=35)
_LONGEST_LINE = 2**20


class Reply(NamedTuple):
    body: bytes
    seq: int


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
    ) -> Reply:
        """With `retry`, the request carries a key that makes it take effect once, however often it is sent."""
        headers = {"Idempotency-Key": secrets.token_hex(16)} if retry else None
        deadline, delay = time.monotonic() + self._patience, 0.05
        while True:
            try:
                async with self.open(method, path, body, query, headers) as response:
                    return Reply(await response.read(), int(response.headers.get(SEQ_HEADER, 0)))
            except (Busy, Unavailable) as error:
                delay = 1 if isinstance(error, Busy) else min(delay * 2, 1)
                if not retry or time.monotonic() + delay > deadline:
                    raise
                await asyncio.sleep(delay)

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
