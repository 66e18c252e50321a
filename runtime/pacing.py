"""Long stretches of computing, broken up so that leases are still renewed and other requests served."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

STRETCH_SECONDS = 0.02
LONG_TEXT = 8192  # characters, which can take 30 ms to mask

_resting = asyncio.Lock()
_side_thread = ThreadPoolExecutor(1)


async def paced(items: Iterable[T]) -> AsyncIterator[T]:
    until = time.monotonic() + STRETCH_SECONDS
    for item in items:
        yield item
        if time.monotonic() > until:
            await asyncio.sleep(0)
            until = time.monotonic() + STRETCH_SECONDS


async def politely(items: Iterable[T]) -> AsyncIterator[T]:
    """For the gateway. A request needs many turns of the loop, so between stretches this rests a moment."""
    since = time.monotonic()
    for item in items:
        if (busy := time.monotonic() - since) > STRETCH_SECONDS:
            async with _resting:  # in turn, or one long request would fill another's rest
                await asyncio.sleep(min(busy / 5, STRETCH_SECONDS))
            since = time.monotonic()
        yield item


async def aside_if_long(length: int, work: Callable[[], T]) -> T:
    """Work on one text, which cannot rest half way. For a long text it runs in a thread, and the loop goes on."""
    if length < LONG_TEXT:
        return work()
    return await asyncio.get_running_loop().run_in_executor(_side_thread, work)
