"""The parts of one gateway process."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from weakref import WeakSet

import structlog
from redis import exceptions

from bus.connection import connect, durability_warnings
from bus.consumer import describe
from factbus.tasks import cancel
from gateway.feeds import Feed
from gateway.hub import Hub
from gateway.intake import Intake
from gateway.permissions import Doorkeeper
from gateway.reads import ReadLog
from gateway.retrieval import Retrieval
from gateway.shelves import Shelves
from gateway.signals import Signals
from gateway.viewpoints import Viewpoints
from gateway.writes import Writes
from language.embedders import open_embedder
from memory.settings import Settings
from storage.database import Database

log = structlog.get_logger()


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings.database_url, connections=8)
        self.redis = connect(settings.redis_url)
        self.embedder = open_embedder(settings)
        self.doorkeeper = Doorkeeper(self.database)
        self.viewpoints = Viewpoints(self.database)
        self.signals = Signals(self.redis)
        self.hub = Hub(self.database, self.redis)
        self.intake = Intake(self.database, self.redis, self.signals, settings.max_backlog)
        self.writes = Writes(self.redis, self.signals)
        self.reads = ReadLog(self.redis)
        shelves = Shelves(self.database, self.hub, self.embedder.name if self.embedder else None)
        self.retrieval = Retrieval(shelves, self.embedder)
        self.feeds: WeakSet[Feed] = WeakSet()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self.database)
            stack.push_async_callback(self.redis.aclose)
            if self.embedder:
                stack.push_async_callback(self.embedder.close)
            with suppress(exceptions.RedisError):
                for warning in await durability_warnings(self.redis):
                    log.warning("redis_unsafe", reason=warning)
            loops = (
                self.signals.run,
                self.hub.read,
                self.hub.poll,
                self.reads.run,
                self.retrieval.warm_up,
            )
            stack.push_async_callback(cancel, [asyncio.create_task(_keep_running(loop)) for loop in loops])
            yield


async def _keep_running(loop: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            return await loop()
        except Exception as error:
            log.error("loop_failed", **describe(error))
            await asyncio.sleep(1)
