"""The sweeps. Each returns whether more may be waiting, and can run twice or beside itself without harm."""

import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from redis.asyncio import Redis

from bus import entries, facts, keys
from bus.locks import Locks
from factbus.models import Tier
from memory.slots import Slot
from runtime.settings import Settings
from storage import changes, replies, rows, tiers
from storage.database import Database
from workers.resolver.relay import relay
from workers.resolver.unit_of_work import CHUNK, unit_of_work

TRIM_SECONDS = 12
RETENTION = timedelta(days=7)
"""How long a feed can resume, and a `request_id` is remembered."""


class Sweeper:
    def __init__(self, settings: Settings, database: Database, redis: Redis) -> None:
        self._database = database
        self._redis = redis
        self._rest = min(5, settings.warm_after / 10, settings.cold_after / 10)
        self._rest_until = 0.0
        self._steps: list[tuple[Tier, Tier, float]] = [
            ("hot", "warm", settings.warm_after),
            ("warm", "cold", settings.cold_after),
        ]

    async def due(self) -> list[str]:
        """The names of the sweeps that have work. Only expiry is urgent enough to look for every time."""
        due = ["expire"] if await rows.lapsed(self._database, datetime.now(UTC), 1) else []
        if time.monotonic() >= self._rest_until:
            if any([await tiers.idle(self._database, tier, seconds, 1) for tier, _, seconds in self._steps]):
                due.append("demote")
            else:
                self._rest_until = time.monotonic() + self._rest
            if await Locks(self._redis, TRIM_SECONDS).take(keys.lock("trim")):
                due.append("trim")
        return due

    async def expire(self) -> bool:
        """Reads already hide expired facts; this tells subscribers."""
        lapsed = await rows.lapsed(self._database, datetime.now(UTC), CHUNK)
        for space, slots in _by_space(lapsed).items():
            async with unit_of_work(self._database, self._redis, space) as work:
                await work.fetch(slots)
                for slot in slots:
                    work.set(slot, work.state(slot))
        return len(lapsed) == CHUNK

    async def demote(self) -> bool:
        """Move unread facts to a lower tier."""
        more = False
        for tier, lower, seconds in self._steps:
            idle = await tiers.idle(self._database, tier, seconds, CHUNK)
            more = more or len(idle) == CHUNK
            for space, slots in _by_space(idle).items():
                async with unit_of_work(self._database, self._redis, space) as work:
                    await work.retier(await tiers.still_idle(work.transaction, slots, seconds), lower)
        return more

    async def trim(self) -> bool:
        """Drop what is past retention, and mend what Redis has lost."""
        before = datetime.now(UTC) - RETENTION
        overdue = await changes.overdue(self._database, before)
        for space in overdue:
            async with self._database.write(space) as transaction:
                await changes.trim(transaction, before)
        trimmed_replies = await replies.trim(self._database, before)
        await entries.recount(self._redis)
        published = await facts.published(self._redis)
        for space, seq in (await changes.newest(self._database)).items():
            if published.get(space, 0) != seq:
                await relay(self._database.space(space), self._redis, seq)
        return bool(overdue or trimmed_replies)


def _by_space(found: list[tuple[str, Slot]]) -> dict[str, list[Slot]]:
    grouped = defaultdict(list)
    for space, slot in found:
        grouped[space].append(slot)
    return grouped
