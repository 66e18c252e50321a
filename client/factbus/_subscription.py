"""The updates feed, resumed wherever it breaks."""

from collections.abc import AsyncGenerator
from typing import Self

import msgspec

from factbus._backoff import Backoff
from factbus._transport import Query, Transport
from factbus.errors import Busy, Unavailable
from factbus.models import SEQ_HEADER, Update

_decode = msgspec.json.Decoder(Update).decode


async def connection(transport: Transport, query: Query, silence: float) -> AsyncGenerator[Update | int]:
    """One connection's updates, and between them each `seq` that it reports having reached."""
    async with transport.open("GET", "/v1/updates", query=query, silence=silence) as response:
        yield int(response.headers[SEQ_HEADER])
        rest = b""
        async for chunk in response.content.iter_any():
            *lines, rest = (rest + chunk).split(b"\n")
            for line in lines:
                if line.startswith(b"data: "):
                    yield _decode(line[6:])
                elif line.startswith(b": seq "):
                    yield int(line[6:])


class Subscription:
    """Updates in order, with none missed. Entering it fixes the moment that it starts from.

    It waits out any outage once it has connected, and raises if its token is revoked.
    """

    def __init__(self, transport: Transport, query: Query, after: int | None) -> None:
        self.seq = after
        self._transport = transport
        self._query = query
        self._connection: AsyncGenerator[Update | int] | None = None
        self._started = self._reading = self._closed = False

    async def __aenter__(self) -> Self:
        await self._read()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Update:
        backoff = Backoff(longest=2)
        while not self._closed:
            try:
                if update := await self._read():
                    return update
            except (Unavailable, Busy, StopAsyncIteration):
                if not self._started:
                    raise
                await backoff.sleep()
        await self.close()
        raise StopAsyncIteration

    async def close(self) -> None:
        """Also ends a loop over it in another task, by the next heartbeat."""
        self._closed = True
        if self._connection and not self._reading:
            await self._connection.aclose()
            self._connection = None

    async def _read(self) -> Update | None:
        self._connection = self._connection or connection(
            self._transport, {**self._query, "after": self.seq}, 20
        )
        self._reading = True
        try:
            event = await anext(self._connection)
        except BaseException:
            self._connection = None
            raise
        finally:
            self._reading = False
        self._started = True
        self.seq = event if isinstance(event, int) else event.seq
        return None if isinstance(event, int) else event
