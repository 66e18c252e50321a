"""The parts of one gateway process."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from weakref import WeakSet

import structlog
from redis import exceptions

from bus.connection import connect, durability_warnings
from factbus._backoff import Backoff
from factbus._tasks import cancel
from gateway.access_log import AccessLog
from gateway.auth import Authenticator, Viewpoints
from gateway.feeds.fanout import Fanout
from gateway.feeds.feed import Feed
from gateway.intake import Intake
from gateway.search.index_cache import IndexCache
from gateway.search.searcher import Searcher
from gateway.waiters import Waiters
from gateway.writes import Writes
from retrieval.embedders import open_embedder
from retrieval.readings import reader_name
from runtime.logs import describe
from runtime.settings import Settings
from storage.database import Database

log = structlog.get_logger()


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings.database_url, connections=8)
        self.redis = connect(settings.redis_url)
        self.embedder = open_embedder(settings)
        self.reader_name = reader_name(self.embedder)
        self.authenticator = Authenticator(self.database)
        self.viewpoints = Viewpoints(self.database)
        self.waiters = Waiters(self.redis)
        self.fanout = Fanout(self.database, self.redis)
        self.intake = Intake(self.database, self.redis, self.waiters, settings.max_backlog)
        self.writes = Writes(self.redis, self.waiters)
        self.access_log = AccessLog(self.redis)
        cache = IndexCache(self.database, self.fanout, self.reader_name)
        self.searcher = Searcher(self.database, cache, self.embedder, settings.zone)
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
                self.waiters.run,
                self.fanout.read,
                self.fanout.poll,
                self.access_log.run,
                self.searcher.warm_up,
            )
            stack.push_async_callback(cancel, [asyncio.create_task(_keep_running(loop)) for loop in loops])
            yield


async def _keep_running(loop: Callable[[], Awaitable[None]]) -> None:
    backoff = Backoff(0.5, 5)
    while True:
        try:
            return await loop()
        except Exception as error:
            log.error("loop_failed", **describe(error))
            await backoff.sleep()
