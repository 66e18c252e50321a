"""The jobs worker. It queues the jobs that are due, and works the rq queue that all jobs workers share.

rq's worker has the main thread, where it expects to handle signals. The event loop runs in another
thread, and a job borrows it for its connections. rq's own scheduler is not used, since it pickles its
jobs and runs once per copy.
"""

import asyncio
import os
import secrets
import signal
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, TypeVar

import redis
from redis.asyncio import Redis

from bus import keys
from bus.connection import call, force, plain_url, refusal
from factbus._backoff import Backoff
from factbus.errors import Unavailable
from runtime.logs import describe, log
from runtime.settings import Settings
from storage.database import Database
from workers.jobs.backfills import Backfiller
from workers.jobs.sweeps import Sweeper

os.environ["RQ_KEY_PREFIX"] = keys.RQ  # read when rq is imported

import rq
from rq.exceptions import StopRequested
from rq.serializers import JSONSerializer
from rq.worker import WorkerStatus

T = TypeVar("T")

JOB_SECONDS = 600
GRACE_SECONDS = 2  # for a running job to finish in, once the worker is told to stop

stopping = threading.Event()


class Jobs:
    """Each job does a bounded amount of work, so that a long backfill never keeps an expiry waiting."""

    def __init__(self, settings: Settings, database: Database, bus: Redis) -> None:
        self._settings = settings
        self._database = database
        self._bus = bus
        self._loop = asyncio.get_running_loop()
        self._sweeper = Sweeper(settings, database, bus)
        self._backfiller = Backfiller(settings, database, bus)
        self._queue = open_queue(settings.redis_url)
        # Each returns whether more is waiting.
        self._jobs: dict[str, Callable[[], Coroutine[None, None, bool]]] = {
            "expire": self._sweeper.expire,
            "demote": self._sweeper.demote,
            "trim": self._sweeper.trim,
            "backfill": self._backfiller.run,
        }
        _jobs.set_result(self)

    async def schedule(self) -> None:
        """Every second, say that this worker is alive and queue what is due."""
        name = secrets.token_hex(6)
        try:
            while True:
                try:
                    await force(
                        self._bus, "ZADD", keys.JOBS, time.time() + max(self._settings.lease, 2), name
                    )
                    if due := await self._due():
                        await call(self._bus, "ZREMRANGEBYSCORE", keys.JOBS, 0, time.time())
                        await asyncio.to_thread(enqueue, self._queue, due)
                except (Unavailable, redis.RedisError) as error:
                    if not refusal(error):
                        log.warning("waiting", reason=str(error))
                await asyncio.sleep(1)
        finally:
            self._queue.connection.close()
            await self._backfiller.close()

    def run(self, name: str) -> None:
        running = asyncio.run_coroutine_threadsafe(self._jobs[name](), self._loop)
        try:
            if _result(running):
                enqueue(self._queue, [name])
        finally:
            running.cancel()

    async def _due(self) -> list[str]:
        await self._database.check_schema()
        return [*await self._sweeper.due(), *(["backfill"] if await self._backfiller.due() else [])]


_jobs: Future[Jobs] = Future()


def run_job(name: str) -> None:
    """The function that every queued job names."""
    try:
        _result(_jobs).run(name)
    except Exception as error:
        # It is queued again for as long as it is due. rq would store the error's text, which may quote someone.
        reason = {"reason": str(error)} if isinstance(error, Unavailable) else describe(error)
        log.warning("job_failed", job=name, **reason)


def _result(future: Future[T]) -> T:
    """A stop does not wait long for it, since any job is safe to repeat."""
    while not (future.done() or stopping.is_set()):
        wait([future], timeout=0.1)
    if not wait([future], timeout=GRACE_SECONDS).done:
        raise Unavailable("the worker is stopping")
    return future.result()


def open_queue(redis_url: str) -> rq.Queue:
    # A client of its own, since rq's worker changes the timeouts of the one that it is given.
    connection = redis.Redis.from_url(
        plain_url(redis_url), protocol=2, socket_connect_timeout=3, socket_timeout=15
    )
    return rq.Queue(keys.JOB_QUEUE, connection=connection, serializer=JSONSerializer)


def enqueue(queue: rq.Queue, names: list[str]) -> None:
    """Queue those that are not waiting already. Two of a kind may still meet, which does no harm."""
    waiting = {job_id.partition("-")[0] for job_id in queue.get_job_ids()}
    for name in names:
        if name not in waiting:
            job_id = f"{name}-{secrets.token_hex(6)}"
            queue.enqueue(run_job, name, job_id=job_id, job_timeout=JOB_SECONDS, result_ttl=0, failure_ttl=60)


class _Worker(rq.SimpleWorker):
    max_connection_wait_time = 1

    def subscribe(self) -> None:
        """Nothing sends rq's remote commands, and the thread that hears them can take a minute to stop."""

    def handle_warm_shutdown_request(self) -> None:
        stopping.set()

    def heartbeat(self, *args: Any, **kwargs: Any) -> None:
        """Called every second while idle, so it catches a stop that rq's own signal handler did not see."""
        if stopping.is_set() and self.get_state() != WorkerStatus.BUSY:
            raise StopRequested
        super().heartbeat(*args, **kwargs)


def stop_on_signals() -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())


def work(redis_url: str) -> None:
    """Take jobs until `stopping` is set. rq's worker quits when Redis fails, so it is started again."""
    queue, backoff = open_queue(redis_url), Backoff(0.25, 2)
    while not stopping.is_set():
        with suppress(redis.RedisError, StopRequested):
            # rq waits for a job for 15 seconds less than `worker_ttl`.
            worker = _Worker([queue], connection=queue.connection, serializer=JSONSerializer, worker_ttl=16)
            try:
                worker.work(logging_level="CRITICAL")
            finally:
                stop_on_signals()  # rq leaves its own handlers behind, which raise
        if not stopping.is_set():
            time.sleep(backoff.next())
