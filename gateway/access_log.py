"""Tells the tiers worker what was read, in batches and off the request's path."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from redis import exceptions
from redis.asyncio import Redis

from bus import admission
from bus.events import Access
from factbus.models import MAX_BATCH

PAUSE_SECONDS = 0.25


class AccessLog:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._slots: dict[str, set[str]] = defaultdict(set)
        self._any = asyncio.Event()

    def add(self, space: str, slots: Iterable[str]) -> None:
        self._slots[space].update(slots)
        self._any.set()

    async def run(self) -> None:
        while await self._any.wait():
            self._any.clear()
            read, self._slots = self._slots, defaultdict(set)
            with suppress(exceptions.RedisError):
                for space, slots in read.items():
                    ordered = list(slots)
                    for start in range(0, len(ordered), MAX_BATCH):
                        await admission.access(self._redis, space, Access(ordered[start : start + MAX_BATCH]))
            await asyncio.sleep(PAUSE_SECONDS)
