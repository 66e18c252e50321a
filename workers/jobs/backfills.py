"""Backfills: long work that an upgrade or a new embedder leaves to be done. A step is safe to repeat."""

import random
from typing import TYPE_CHECKING

from redis.asyncio import Redis

from factbus.errors import Unavailable
from memory.zones import zone_seen
from runtime.settings import Settings
from storage import backfills, claims, messages, vectors, zones
from storage.backfills import Step
from storage.database import Database
from workers.resolver.dating import date_claims
from workers.resolver.turns import save_messages
from workers.resolver.unit_of_work import unit_of_work

if TYPE_CHECKING:
    from retrieval.readings import Reader

PAGE = 500


class Backfiller:
    def __init__(self, settings: Settings, database: Database, redis: Redis) -> None:
        self._settings = settings
        self._database = database
        self._redis = redis
        self._reader: Reader | None = None
        # In the order that a space needs them: dates are read in the zones that its turns show.
        self._steps = {"turns": self._turns, "dates": self._dates, "embed": self._embed}

    async def due(self) -> list[Step]:
        """The next step for each space."""
        steps = await backfills.next_steps(self._database)
        by_space = {step.space: step for name in reversed(self._steps) for step in steps if step.name == name}
        return list(by_space.values())

    async def run(self) -> bool:
        """Take a step of one backfill, and say whether there was one to take."""
        steps = await self.due()
        if steps:
            # At random, so that one which keeps failing does not hold up the other spaces.
            step = random.choice(steps)
            await self._steps[step.name](step)
        return bool(steps)

    async def close(self) -> None:
        if self._reader:
            await self._reader.close()
            self._reader = None

    async def _turns(self, step: Step) -> None:
        """Make old messages readable as turns."""
        async with unit_of_work(self._database, self._redis, step.space) as work:
            page = await messages.page(work.transaction, step.position, PAGE)
            await zones.save(
                work.transaction, filter(None, (zone_seen(one.message) for one in page if one.message))
            )
            await save_messages(work, page)
            await backfills.advance(
                work.transaction, step, page[-1].id if len(page) == PAGE else None, len(page)
            )

    async def _dates(self, step: Step) -> None:
        """Give old facts their `when`."""
        async with unit_of_work(self._database, self._redis, step.space) as work:
            page = await claims.page(work.transaction, step.position.split(), PAGE)
            dated = await date_claims(work, page)
            await work.withdraw(dated)
            await work.add(dated)
            position = f"{page[-1].home} {page[-1].topic} {page[-1].id}" if len(page) == PAGE else None
            await backfills.advance(work.transaction, step, position, len(page))

    async def _embed(self, step: Step) -> None:
        # Imported here, so that an idle jobs worker does not hold numpy.
        from retrieval.embedders import open_embedder
        from retrieval.readings import Reader
        from workers.reading import Batch

        self._reader = reader = self._reader or Reader(open_embedder(self._settings))
        space = self._database.space(step.space)
        until, _ = await vectors.progress(space, reader.name)
        if not until:
            raise Unavailable("the index workers use another embedder: give every process the same settings")
        batch = Batch(space, reader)
        await batch.read(int(step.position or 0), until)
        async with unit_of_work(self._database, self._redis, step.space) as work:
            await batch.save(work, 0)
            await backfills.advance(
                work.transaction, step, str(batch.reached) if batch.reached < until else None, len(batch)
            )
