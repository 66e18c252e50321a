"""The tiers stage: a fact that is read becomes hot."""

from collections.abc import Sequence

import msgspec
from redis.asyncio import Redis

from bus import keys
from bus.entries import Entry
from bus.events import Access
from bus.stage import Stage
from storage import tiers
from storage.database import Database
from workers.resolver.unit_of_work import unit_of_work


class Promote(Stage[Access]):
    stream = keys.ACCESS
    batch = 5  # an entry holds up to a thousand reads, and writers wait while a batch runs

    def __init__(self, database: Database, redis: Redis) -> None:
        self._database = database
        self._redis = redis

    def decode(self, entry: Entry) -> Access:
        return msgspec.json.decode(entry.data, type=Access)

    async def handle(self, space: str, events: Sequence[Access]) -> None:
        async with unit_of_work(self._database, self._redis, space) as work:
            cooled = await tiers.touch(work.transaction, {slot for access in events for slot in access.slots})
            await work.retier(cooled, "hot")
