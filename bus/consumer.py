"""The one consumer loop. An entry is acknowledged only after its effect.

Three kinds of trouble are kept apart. An outage means wait, for as long as it takes. An error means
retry, a few times and alone. After that, or after too many crashes, give up: the entry goes to the
dead letters and its batch mates go on.

A server that refuses a command is an error, not an outage. But if it also refuses the record of the
failure, giving up would lose the entry, which therefore stays and is tried again.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, Generic, TypeVar

import msgspec
import structlog
from redis import exceptions
from redis.asyncio import Redis

from bus import entries, keys
from bus.connection import call, refusal
from bus.entries import Entry, Forward
from bus.leases import Lease, Taken
from bus.scheduler import Batch, Held, Scheduler
from bus.stage import Stage
from factbus._backoff import Backoff
from factbus._coalesce import Coalescer
from factbus._tasks import cancel
from factbus.errors import FactbusError, Unavailable
from runtime.logs import describe

E = TypeVar("E")
T = TypeVar("T")
Done = list[tuple[Entry, Forward | None]]

READ = 500
MAX_HELD_BYTES = 64 * 2**20
ATTEMPTS = 3
ISOLATED = 4  # from this many crashes, suspects run one at a time, so that the guilty one is told apart
MAX_CRASHES = 6
GRACE = 5
REFUSAL_SECONDS = 5  # for which status shows a refusal that is not met again


class Consumer(Generic[E]):
    def __init__(self, redis: Redis, stage: Stage[E], lease: float) -> None:
        self._redis = redis
        self._stage = stage
        self._lease = Lease(redis, stage.stream, lease)
        self._scheduler: Scheduler[E] = Scheduler()
        self._held: set[str] = set()
        self._held_bytes = 0
        self._running: set[asyncio.Task[None]] = set()
        self._room = asyncio.Event()
        self._isolation = asyncio.Lock()
        self._waits: dict[object, str] = {}  # why each waiting piece of work waits
        self._refusal = "", 0.0  # the last one, and until when it is shown
        self._stopping = False
        self._finishing = Coalescer(self._finish_all, size=len)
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
            await asyncio.wait(self._running, timeout=0 if len(self._waits) == len(self._running) else GRACE)
        await cancel(self._running)
        with suppress(exceptions.RedisError):
            await self._lease.release()

    async def _read(self) -> None:
        joined, backoff = False, Backoff(longest=0.4)
        while not self._stopping:
            try:
                if not joined:
                    await self._lease.join(self._waiting_for())
                    joined = True
                if self._fullness() >= 1:
                    self._room.clear()
                    await self._room.wait()
                    continue
                self._hold(Taken(raw, 0) for raw in await self._lease.read(READ))
            except exceptions.RedisError as error:
                if not self._refused(error) and joined:
                    self._log.warning("redis_unreadable", reason=str(error))
                joined = False
                await backoff.sleep()

    async def _keep(self) -> None:
        joined, in_touch = False, True
        while not self._stopping:
            try:
                if not joined:
                    await self._lease.join(self._waiting_for())
                    joined = True
                await self._lease.renew(self._waiting_for())
                # After an outage every lease has lapsed, and the others get a turn to renew theirs.
                if await self._reconcile() or (in_touch and await self._take_over()):
                    continue
                in_touch = True
            except exceptions.RedisError as error:
                self._refused(error)
                joined = in_touch = False
            await asyncio.sleep(self._lease.seconds / 3)

    def _refused(self, error: Exception) -> bool:
        """Whether the error is a refusal, which status then shows."""
        if refused := refusal(error):
            self._refusal = str(refused), time.monotonic() + REFUSAL_SECONDS
        return bool(refused)

    def _waiting_for(self) -> str:
        reason, until = self._refusal
        return reason if time.monotonic() < until else max(self._waits.values(), default="")

    async def _reconcile(self) -> bool:
        """Drop what others took while we were frozen, and fetch what came in a reply that never arrived."""
        held = set(self._held)
        owned = await self._lease.owned()
        if gone := (held - owned.keys()) & self._held:
            for dropped in self._scheduler.drop(gone):
                self._release(dropped.entry)
        unseen = [entry_id for entry_id in owned if entry_id not in held and entry_id not in self._held]
        found = (
            await self._lease.fetch({entry_id: owned[entry_id] for entry_id in unseen[:READ]})
            if unseen
            else []
        )
        self._hold(found)
        return len(unseen) > len(found)

    async def _take_over(self) -> bool:
        # With room of its own, or a steady backlog would keep a dead consumer's entries waiting.
        taken = await self._lease.take_over(READ if self._fullness() < 2 else 0)
        if taken:
            self._log.info("took_over", entries=len(taken))
            self._hold(taken)
        return bool(taken)

    def _fullness(self) -> float:
        return max(len(self._held) / self._stage.read_ahead, self._held_bytes / MAX_HELD_BYTES)

    def _hold(self, taken: Iterable[Taken]) -> None:
        for raw, crashes in taken:
            entry = Entry.read(raw)
            if entry.id in self._held:
                continue
            self._held.add(entry.id)
            self._held_bytes += len(entry.data)
            try:
                event = self._stage.decode(entry)
                self._scheduler.add(self._stage.lane(event), Held(entry, event, crashes))
            except Exception as error:
                self._start(self._refuse(entry, error))
        self._schedule()

    def _schedule(self) -> None:
        while not self._stopping and len(self._running) < self._stage.concurrency:
            if not (batch := self._scheduler.take(self._stage.batch)):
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
        self._schedule()

    def _release(self, entry: Entry) -> None:
        self._held.discard(entry.id)
        self._held_bytes -= len(entry.data)
        self._room.set()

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
            self._scheduler.done(batch)

    async def _attempt(self, items: list[Held[E]], attempt: int = 1) -> None:
        try:
            forwards = await self._patiently(lambda: self._handle(items), or_fail=True) or [None] * len(items)
            await self._finish([(held.entry, forward) for held, forward in zip(items, forwards, strict=True)])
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
                cause = refusal(error) or type(error).__name__
                await self._give_up(items[0], f"{cause} in {keys.GROUPS[self._stage.stream]}")

    async def _handle(self, items: list[Held[E]]) -> Sequence[Forward | None] | None:
        async with self._on_trial(items):
            return await self._stage.handle(items[0].entry.space, [held.event for held in items])

    @asynccontextmanager
    async def _on_trial(self, items: list[Held[E]]) -> AsyncIterator[None]:
        """A crash in here counts against those of the entries that have seen one before."""
        crashes = max(held.crashes for held in items)
        async with AsyncExitStack() as stack:
            if crashes >= ISOLATED:
                await stack.enter_async_context(self._isolation)
            if marked := [held.entry.id for held in items if held.crashes]:
                stack.push_async_callback(self._lease.expect_crashes, marked, crashes)
                await self._lease.expect_crashes(marked, crashes + 1)
            yield

    async def _give_up(self, held: Held[E], reason: str) -> None:
        async def tell() -> Forward | None:
            async with self._on_trial([held]):
                return await self._stage.give_up(held.entry.space, held.event, reason)

        try:
            # Even telling of it may be what crashes the worker.
            can_tell = held.crashes < MAX_CRASHES + ATTEMPTS
            forward = await self._patiently(tell, or_fail=True) if can_tell else None
        except Exception as error:
            if self._refused(error):
                # It is still ours in Redis, and `_reconcile` brings it back.
                await asyncio.sleep(0.5)
                return
            self._log.error("give_up_failed", entry=held.entry.id, **describe(error))
            forward = None
        await self._bury(held.entry, reason, forward)

    async def _bury(self, entry: Entry, reason: str, forward: Forward | None) -> None:
        self._log.error("dead_letter", entry=entry.id, receipt=entry.receipt)
        redacted = entry._replace(data=self._stage.redact(entry.data))
        told = self._stage.redact(reason.encode()).decode()[:500]
        await self._patiently(lambda: entries.bury(self._redis, self._stage.stream, redacted, told))
        await self._finish([(entry, forward)])

    async def _finish(self, done: Done) -> None:
        await self._patiently(lambda: self._finishing(done))

    async def _finish_all(self, batches: list[Done]) -> list[None]:
        stream, done = self._stage.stream, [pair for batch in batches for pair in batch]
        if self._stage.disposable:
            await call(self._redis, "XACK", stream, keys.GROUPS[stream], *(entry.id for entry, _ in done))
        else:
            await entries.finish(self._redis, stream, done)
        return [None] * len(batches)

    async def _patiently(self, work: Callable[[], Awaitable[T]], *, or_fail: bool = False) -> T:
        """Waits out an outage; and a refusal too, unless the work may fail."""
        backoff = Backoff(longest=2)
        try:
            while True:
                try:
                    return await work()
                except (Unavailable, exceptions.RedisError) as error:
                    if or_fail and refusal(error):
                        raise
                    if not self._refused(error) and str(error) not in self._waits.values():
                        self._log.warning("waiting", reason=str(error))
                    self._waits[work] = str(error)
                await backoff.sleep()
        finally:
            self._waits.pop(work, None)
