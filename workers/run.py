"""Starts the named workers in one process. Each imports only what it needs, which keeps idle ones small."""

import asyncio
import signal
from collections.abc import Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, suppress
from typing import TYPE_CHECKING, Any

import structlog
import uvloop
from redis import exceptions

from bus.connection import connect, durability_warnings
from bus.consumer import Consumer
from bus.stage import Stage
from factbus._tasks import cancel
from runtime.settings import Settings

if TYPE_CHECKING:
    from storage.database import Database

log = structlog.get_logger()


class _Process:
    def __init__(self, settings: Settings, stack: AsyncExitStack) -> None:
        self.settings = settings
        self.stack = stack
        self.redis = connect(settings.redis_url)
        self.stages: list[Stage[Any]] = []
        self.loops: list[Coroutine[None, None, None]] = []
        self._database: Database | None = None

    async def database(self) -> "Database":
        from storage.database import Database

        if self._database is None:
            self._database = await self.stack.enter_async_context(Database(self.settings.database_url))
        return self._database

    async def filter(self) -> None:
        from workers.filter import Filter

        self.stages.append(Filter(self.redis, with_model=bool(self.settings.model)))

    async def extract(self) -> None:
        log.info("extractor", active=self.settings.extractor)
        if self.settings.model:
            from workers.model_extract import ModelExtract

            stage = ModelExtract(self.settings, await self.database(), self.redis)
            self.stack.push_async_callback(stage.close)
            self.stages.append(stage)
        else:
            from retrieval.errands import Errands
            from workers.extract import BuiltinExtract

            self.stages.append(BuiltinExtract(self.settings, await self.database(), await Errands.load()))

    async def resolve(self) -> None:
        from workers.resolve import ResolveClaims, ResolveCommands

        database = await self.database()
        self.stages += ResolveClaims(database, self.redis), ResolveCommands(database, self.redis)

    async def tiers(self) -> None:
        from workers.tiers import Promote

        self.stages.append(Promote(await self.database(), self.redis))

    async def index(self) -> None:
        from retrieval.embedders import open_embedder
        from retrieval.readings import Reader
        from workers.index import Indexer

        reader = Reader(open_embedder(self.settings))
        log.info("embedder", active=reader.name)
        self.stack.push_async_callback(reader.close)
        indexer = Indexer(await self.database(), self.redis, reader, self.settings.lease)
        self.stages.append(indexer)
        self.loops += indexer.work(), indexer.report()

    async def jobs(self) -> None:
        from workers.jobs.queue import Jobs

        self.loops.append(Jobs(self.settings, await self.database(), self.redis).schedule())


def run(names: Sequence[str], settings: Settings) -> None:
    """Run until SIGTERM or SIGINT."""
    if "jobs" not in names:
        return uvloop.run(_until_signal(names, settings))
    from workers.jobs import queue

    queue.stop_on_signals()
    stop = asyncio.Event()
    # rq's worker needs the main thread, so the event loop gets another.
    with ThreadPoolExecutor(1) as thread, asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        loop = runner.get_loop()
        serving = thread.submit(runner.run, _serve(names, settings, stop))
        # If the loop fails, the process ends with its error.
        serving.add_done_callback(lambda _: queue.stopping.set())
        try:
            queue.work(settings.redis_url)
        finally:
            loop.call_soon_threadsafe(stop.set)
            serving.result()


async def _until_signal(names: Sequence[str], settings: Settings) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await _serve(names, settings, stop)


async def _serve(names: Sequence[str], settings: Settings, stop: asyncio.Event) -> None:
    async with AsyncExitStack() as stack:
        process = _Process(settings, stack)
        stack.push_async_callback(process.redis.aclose)
        for name in names:
            await getattr(process, name)()
        with suppress(exceptions.RedisError):
            for warning in await durability_warnings(process.redis):
                log.warning("redis_unsafe", reason=warning)
        log.info("started", workers=",".join(names))
        async with asyncio.TaskGroup() as group:
            for stage in process.stages:
                group.create_task(Consumer(process.redis, stage, settings.lease).run(stop))
            loops = [group.create_task(loop) for loop in process.loops]
            await stop.wait()
            await cancel(loops)
    log.info("stopped")
