"""Long stretches of computing, broken up so that leases are still renewed."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from typing import TypeVar

T = TypeVar("T")

STRETCH_SECONDS = 0.02


async def paced(items: Iterable[T]) -> AsyncIterator[T]:
    until = time.monotonic() + STRETCH_SECONDS
    for item in items:
        yield item
        if time.monotonic() > until:
            await asyncio.sleep(0)
            until = time.monotonic() + STRETCH_SECONDS
