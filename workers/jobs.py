"""The jobs worker: queues the sweeps that are due on rq, and works that queue.

rq's own scheduler is not used, since it pickles its jobs and runs once per copy.
"""

import asyncio
import os
import secrets
import time
from contextvars import ContextVar

import redis
import structlog
from redis.asyncio import Redis

from bus import keys
from bus.connection import call
from bus.consumer import describe
from factbus.errors import Unavailable
from memory.settings import Settings
from storage.database import Database
from workers.sweeps import Sweeper

os.environ["RQ_KEY_PREFIX"] = keys.RQ  # read when rq is imported

import rq
from rq.serializers import JSONSerializer
from rq.timeouts import TimerDeathPenalty

log = structlog.get_logger()

_context: ContextVar[tuple[Sweeper, asyncio.AbstractEventLoop]] = ContextVar("context")


def sweep(name: str) -> None:
    """The rq job. It borrows the event loop, and with it the connections, of the process that runs it."""
    sweeper, loop = _context.get()
    work = {"expire": sweeper.expire, "demote": sweeper.demote, "trim": sweeper.trim}[name]
    try:
        asyncio.run_coroutine_threadsafe(work(), loop).result()
    except Exception as error:
        # The sweep is queued again for as long as it is due, and rq would store the error's text.
        log.warning("sweep_failed", sweep=name, **describe(error))
        time.sleep(1)


class _ThreadWorker(rq.SimpleWorker):
    """Runs beside the event loop, which keeps the signals."""

    death_penalty_class = TimerDeathPenalty

    def _install_signal_handlers(self) -> None:
        pass

    def _set_ip_address(self, connection: redis.Redis) -> None:
        self.ip_address = "unknown"  # rq would ask with CLIENT LIST, which managed hosts refuse

    def subscribe(self) -> None:
        pass


async def work(settings: Settings, database: Database, bus: Redis) -> None:
    sweeper, name = Sweeper(settings, database, bus), secrets.token_hex(6)
    _context.set((sweeper, asyncio.get_running_loop()))
    connection = redis.Redis.from_url(settings.redis_url, socket_connect_timeout=3, socket_timeout=10)
    queue = rq.Queue("sweeps", connection=connection, serializer=JSONSerializer)
    while True:
        due = []
        try:
            await call(bus, "ZADD", keys.JOBS, time.time() + settings.lease, name)
            if due := await sweeper.due():
                await call(bus, "ZREMRANGEBYSCORE", keys.JOBS, 0, time.time())
                await asyncio.to_thread(_run, queue, due)
        except (Unavailable, redis.RedisError) as error:
            log.warning("waiting", reason=str(error))
            due = []
        if not due:
            await asyncio.sleep(1)


def _run(queue: rq.Queue, due: list[str]) -> None:
    for name in due:
        queue.enqueue(sweep, name, result_ttl=0, failure_ttl=60, ttl=60, job_timeout=-1)
    worker = _ThreadWorker([queue], connection=queue.connection, serializer=JSONSerializer)
    worker.work(burst=True, logging_level="CRITICAL", max_jobs=10)
