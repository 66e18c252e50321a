"""The index stage: embeds and classifies facts and turns, off the push path.

The facts stream only wakes it. Postgres records how far each space has been embedded, so it catches up
after any outage. When the embedder changes, it leaves the older facts to a backfill.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

import structlog
from redis import exceptions
from redis.asyncio import Redis

from bus import keys
from bus.connection import call, channel, force, refusal
from bus.entries import Entry
from bus.locks import Locks
from bus.stage import Stage
from factbus._backoff import Backoff
from factbus.errors import Unavailable
from retrieval.readings import Reader
from storage import vectors
from storage.database import Database
from workers.reading import Batch
from workers.resolver.unit_of_work import unit_of_work

log = structlog.get_logger()


class Indexer(Stage[None]):
    stream = keys.FACTS
    disposable = True

    def __init__(self, database: Database, redis: Redis, reader: Reader, lease: float) -> None:
        self._database = database
        self._redis = redis
        self._reader = reader
        self._lease = lease
        self._locks = Locks(redis, lease)
        self._woken = asyncio.Event()
        self._trouble: str | None = None

    def decode(self, entry: Entry) -> None:
        return None

    async def handle(self, space: str, events: Sequence[None]) -> None:
        self._woken.set()

    async def work(self) -> None:
        """Spaces take turns, a batch each."""
        backoff = Backoff(0.5, 4)
        while True:
            self._woken.clear()
            try:
                await self._reader.load()
                spaces = await vectors.behind(self._database, self._reader.name)
                more = any([await self._advance(space) for space in spaces])
                self._trouble = None
                backoff.reset()
            except (Unavailable, exceptions.RedisError) as error:
                if not refusal(error) and str(error) != self._trouble:
                    log.warning("vectors_wait", reason=str(error))
                self._trouble = str(error)
                with suppress(exceptions.RedisError):
                    await call(self._redis, "DEL", keys.EMBEDDING)
                await backoff.sleep()
                continue
            if not more:
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._lease):
                        await self._woken.wait()

    async def report(self) -> None:
        """Tell gateways that vectors are worth waiting for."""
        try:
            while True:
                if self._trouble is None:
                    with suppress(exceptions.RedisError):
                        await force(
                            self._redis,
                            "SET",
                            keys.EMBEDDING,
                            self._reader.name,
                            "PX",
                            int(self._lease * 1000),
                        )
                await asyncio.sleep(self._lease / 3)
        finally:
            with suppress(exceptions.RedisError):
                await call(self._redis, "DEL", keys.EMBEDDING)

    async def _advance(self, behind: vectors.Behind) -> bool:
        """Embed one batch of a space, and say whether more is waiting."""
        name, last_embedder, indexed, seq, start = behind
        lock, space, embedder = keys.lock(f"index:{name}"), self._database.space(name), self._reader.name
        if last_embedder not in (None, embedder):
            async with self._database.write(name) as transaction:
                await vectors.change_embedder(transaction, embedder)
            return True
        if not await self._locks.take(lock):
            return False
        async with self._locks.renewing(lock):
            batch = Batch(space, self._reader)
            await batch.read(indexed, seq)
            async with unit_of_work(self._database, self._redis, name) as work:
                # A restore may have brought back facts that the batch lacks.
                reached = batch.reached if work.transaction.start == start else 0
                await batch.save(work, reached)
        await call(self._redis, "PUBLISH", channel(self._redis, keys.INDEXED), f"{name} {reached}")
        await call(self._redis, "DEL", lock)
        return reached < work.log.seq
