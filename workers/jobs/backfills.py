"""Backfills: long work that an upgrade or a new embedder leaves to be done. A step is safe to repeat."""

import random
from typing import TYPE_CHECKING

from redis.asyncio import Redis

from factbus.errors import Unavailable
from memory.zones import zone_seen
from runtime.settings import Settings
from storage import backfills, messages, vectors, zones
from storage.backfills import Step
from storage.database import Database
from workers.resolver.turns import save_messages
from workers.resolver.unit_of_work import unit_of_work

if TYPE_CHECKING:
    from retrieval.embedders import Embedder


PAGE = 500


class Backfiller:
    def __init__(self, settings: Settings, database: Database, redis: Redis) -> None:
        self._settings = settings
        self._database = database
        self._redis = redis
        self._embedder: Embedder | None = None

    async def due(self) -> list[Step]:
        possible = ("turns",) if self._settings.embedder.lower() == "none" else ("turns", "embed")
        return [step for step in await backfills.next_steps(self._database) if step.name in possible]

    async def run(self) -> bool:
        """Take a step of one backfill, and say whether there was one to take."""
        steps = await self.due()
        if steps:
            # At random, so that one which keeps failing does not hold up the others.
            step = random.choice(steps)
            await {"embed": self._embed, "turns": self._turns}[step.name](step)
        return bool(steps)

    async def close(self) -> None:
        if self._embedder:
            await self._embedder.close()
            self._embedder = None

    async def _turns(self, step: Step) -> None:
        """Make old messages readable as turns."""
        async with unit_of_work(self._database, self._redis, step.space) as work:
            page = await messages.page(work.transaction, step.position, PAGE)
            await save_messages(work, page)
            await zones.save(
                work.transaction, filter(None, (zone_seen(one.message) for one in page if one.message))
            )
            await backfills.advance(
                work.transaction, step, page[-1].id if len(page) == PAGE else None, len(page)
            )

    async def _embed(self, step: Step) -> None:
        # Imported here, so that an idle jobs worker does not hold numpy.
        from retrieval.embedders import open_embedder
        from workers.index import embed_batch

        self._embedder = embedder = self._embedder or open_embedder(self._settings)
        assert embedder
        space = self._database.space(step.space)
        until, _ = await vectors.progress(space, embedder.name)
        if not until:
            raise Unavailable("the index workers use another embedder: give every process the same settings")
        by_seq, reached = await embed_batch(space, embedder, int(step.position or 0), until)
        async with self._database.write(step.space) as transaction:
            await vectors.save(transaction, embedder.name, by_seq, 0)
            await backfills.advance(transaction, step, str(reached) if reached < until else None, len(by_seq))
