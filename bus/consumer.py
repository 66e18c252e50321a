"""The one consumer loop. An entry is acknowledged only after its effect.

Three kinds of trouble are kept apart. An outage means wait, for as long as it takes. An error means
retry, a few times and alone. After that, or after too many crashes, give up: the entry goes to the
dead letters and its batch mates go on.
"""

import asyncio
import traceback
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, suppress
from typing import Any, Generic, TypeVar

import msgspec
import structlog
from redis import exceptions
from redis.asyncio import Redis

from bus import entries, keys
from bus.connection import BLOCK_MS, call
from bus.entries import Entry, Forward
from bus.lanes import Batch, Held, Lanes
from bus.leases import SUSPECT, Lease, Taken
from bus.stage import Stage
from factbus.errors import FactbusError, Unavailable

E = TypeVar("E")
T = TypeVar("T")

READ = 500
MAX_HELD_BYTES = 64 * 2**20
ATTEMPTS = 3
ISOLATED = 4  # from this many crashes, suspects run one at a time, so that the guilty one is told apart
MAX_CRASHES = 6
GRACE = 5
MAX_BACKOFF = 2


class Consumer(Generic[E]):
    def __init__(self, redis: Redis, stage: Stage[E], lease: float) -> None:
        self._redis = redis
        self._stage = stage
        self._lease = Lease(redis, stage.stream, lease)
        self._lanes: Lanes[E] = Lanes()
        self._held: set[str] = set()
        self._held_bytes = 0
        self._running: set[asyncio.Task[None]] = set()
        self._room = asyncio.Event()
        self._isolation = asyncio.Lock()
        self._waiting_for = ""
        self._in_doubt = False  # a reply from Redis may have been lost
        self._stopping = False
        self._log = structlog.get_logger().bind(stream=stage.stream.removeprefix(keys.PREFIX))

    async def run(self, stop: asyncio.Event) -> None:
        """On `stop`, finish the running batches and leave the rest to other consumers."""
        async with asyncio.TaskGroup() as group:
            loops = [group.create_task(self._read()), group.create_task(self._keep())]
            await stop.wait()
            self._stopping = True
            for task in loops:
                task.cancel()
        if self._running:
            await asyncio.wait(self._running, timeout=0 if self._waiting_for else GRACE)
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        with suppress(exceptions.RedisError):
            await self._lease.release()

    async def _read(self) -> None:
        stream = self._stage.stream
        read = ("XREADGROUP", "GROUP", keys.GROUPS[stream], self._lease.consumer, "COUNT", READ)
        joined = False
        while not self._stopping:
            try:
                if not joined:
                    await self._lease.join()
                    joined = True
                if self._in_doubt:
                    self._in_doubt = False
                    self._hold(await self._lease.unseen(self._held))
                if self._space_left() <= 0:
                    self._room.clear()
                    await self._room.wait()
                    continue
                for _, raws in (
                    await call(self._redis, *read, "BLOCK", BLOCK_MS, "STREAMS", stream, ">") or []
                ):
                    self._hold(Taken(raw, 0) for raw in raws)
            except exceptions.RedisError as error:
                if joined:
                    self._log.warning("redis_unreadable", reason=str(error))
                joined, self._in_doubt = False, True
                await asyncio.sleep(0.2)

    async def _keep(self) -> None:
        while not self._stopping:
            try:
                await self._lease.renew(self._waiting_for)
                if taken := await self._lease.take_over(max(0, self._space_left())):
                    self._log.info("took_over", entries=len(taken))
                    self._hold(taken)
                    continue
            except exceptions.RedisError:
                self._in_doubt = True
            await asyncio.sleep(self._lease.seconds / 3)

    def _space_left(self) -> int:
        return self._stage.read_ahead - len(self._held) if self._held_bytes < MAX_HELD_BYTES else 0

    def _hold(self, taken: Iterable[Taken]) -> None:
        for raw, crashes in taken:
            entry = Entry.read(raw)
            if entry.id in self._held:
                continue
            self._held.add(entry.id)
            self._held_bytes += len(entry.data)
            try:
                event = self._stage.decode(entry)
                self._lanes.add(self._stage.lane(event), Held(entry, event, crashes))
            except Exception as error:
                self._start(self._refuse(entry, error))
        self._schedule()

    def _schedule(self) -> None:
        while not self._stopping and len(self._running) < self._stage.concurrency:
            if not (batch := self._lanes.take(self._stage.batch)):
                return
            self._start(self._work(batch))

    def _start(self, work: Any) -> None:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._ended)

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            # Its entries are still ours in Redis, and will be picked up again.
            self._log.error("batch_lost", **describe(error))
            self._in_doubt = True
        self._room.set()
        self._schedule()

    def _release(self, entry: Entry) -> None:
        self._held.discard(entry.id)
        self._held_bytes -= len(entry.data)

    async def _refuse(self, entry: Entry, error: Exception) -> None:
        plain = isinstance(error, FactbusError | msgspec.DecodeError)
        try:
            await self._bury(entry, f"unreadable: {error if plain else type(error).__name__}", None)
        finally:
            self._release(entry)

    async def _work(self, batch: Batch[E]) -> None:
        try:
            if batch.items[0].crashes >= MAX_CRASHES:
                await self._give_up(batch.items[0], f"it crashed its worker {MAX_CRASHES} times")
            else:
                await self._attempt(batch.items)
        finally:
            for held in batch.items:
                self._release(held.entry)
            self._lanes.done(batch)

    async def _attempt(self, items: list[Held[E]], attempt: int = 1) -> None:
        try:
            forwards = await self._patiently(lambda: self._handle(items))
        except Exception as error:
            first = items[0].entry
            self._log.warning(
                "retry", entry=first.id, receipt=first.receipt, of=len(items), **describe(error)
            )
            if len(items) > 1:
                await self._attempt(items[: len(items) // 2])
                await self._attempt(items[len(items) // 2 :])
            elif attempt < ATTEMPTS:
                await self._attempt(items, attempt + 1)
            else:
                await self._give_up(items[0], f"{type(error).__name__} in {keys.GROUPS[self._stage.stream]}")
            return
        await self._finish(
            list(zip((held.entry for held in items), forwards or [None] * len(items), strict=True))
        )

    async def _handle(self, items: list[Held[E]]) -> Sequence[Forward | None] | None:
        entry, _, crashes = items[0]
        async with AsyncExitStack() as stack:
            if crashes >= ISOLATED:
                await stack.enter_async_context(self._isolation)
            if crashes >= SUSPECT:
                await self._lease.expect_crashes(entry.id, crashes + 1)
                stack.push_async_callback(self._lease.expect_crashes, entry.id, crashes)
            return await self._stage.handle(entry.space, [held.event for held in items])

    async def _give_up(self, held: Held[E], reason: str) -> None:
        try:
            forward = await self._patiently(lambda: self._stage.give_up(held.entry.space, held.event, reason))
        except Exception as error:
            self._log.error("give_up_failed", entry=held.entry.id, **describe(error))
            forward = None
        await self._bury(held.entry, reason, forward)

    async def _bury(self, entry: Entry, reason: str, forward: Forward | None) -> None:
        self._log.error("dead_letter", entry=entry.id, receipt=entry.receipt)
        redacted = entry._replace(data=self._stage.redact(entry.data))
        told = self._stage.redact(reason.encode()).decode()[:500]
        await self._patiently(lambda: entries.bury(self._redis, self._stage.stream, redacted, told))
        await self._finish([(entry, forward)])

    async def _finish(self, done: list[tuple[Entry, Forward | None]]) -> None:
        stream = self._stage.stream
        if self._stage.disposable:
            ids = [entry.id for entry, _ in done]
            await self._patiently(lambda: call(self._redis, "XACK", stream, keys.GROUPS[stream], *ids))
        else:
            await self._patiently(lambda: entries.finish(self._redis, stream, done))

    async def _patiently(self, work: Callable[[], Awaitable[T]]) -> T:
        delay = 0.05
        while True:
            try:
                result = await work()
            except (Unavailable, exceptions.RedisError) as error:
                if str(error) != self._waiting_for:
                    self._log.warning("waiting", reason=str(error))
                self._waiting_for = str(error)
                await asyncio.sleep(delay)
                delay = min(delay * 2, MAX_BACKOFF)
            else:
                if delay > 0.05:
                    self._waiting_for = ""
                return result


def describe(error: BaseException) -> dict[str, str]:
    """An error's type and where it arose. Its message is left out, since it may quote a person's text."""
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    where = " > ".join(f"{frame.filename.rpartition('/')[2]}:{frame.lineno}" for frame in frames)
    return {"error": type(error).__name__, "where": where}
