"""Calls that are made at the same time share one request. The server uses this too."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Hashable, Mapping, Sequence
from functools import partial
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")
S = TypeVar("S", bound=Hashable)


class Coalescer(Generic[T, R]):
    """Passes the items of concurrent calls to `run` as one batch, and gives each call its own result.

    A lone call runs at once. A call never joins a batch that has started, so its result is never stale.
    At most `concurrency` batches run at a time, and the sizes of a batch's items add up to at most `limit`.
    """

    def __init__(
        self,
        run: Callable[[list[T]], Awaitable[Sequence[R | Exception]]],
        *,
        concurrency: int = 1,
        limit: int = 1000,
        size: Callable[[T], int] = lambda _: 1,
    ) -> None:
        self._run = run
        self._concurrency = concurrency
        self._limit = limit
        self._size = size
        self._waiting: deque[tuple[T, asyncio.Future[R]]] = deque()
        self._tasks: set[asyncio.Task[None]] = set()

    async def __call__(self, item: T) -> R:
        result: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, result))
        self._tasks = {task for task in self._tasks if not task.done()}
        if len(self._tasks) < self._concurrency:
            self._tasks.add(asyncio.create_task(self._run_batches()))
        return await result

    async def _run_batches(self) -> None:
        while batch := self._next_batch():
            answers: Sequence[R | Exception]
            try:
                answers = await self._run([item for item, _ in batch])
            except Exception as error:
                answers = [error] * len(batch)
            for (_, result), answer in zip(batch, answers, strict=True):
                if result.cancelled():
                    continue
                if isinstance(answer, Exception):
                    result.set_exception(answer)
                else:
                    result.set_result(answer)

    def _next_batch(self) -> list[tuple[T, asyncio.Future[R]]]:
        batch: list[tuple[T, asyncio.Future[R]]] = []
        used = 0
        while self._waiting:
            item, result = self._waiting[0]
            if not result.cancelled():
                used += self._size(item)
                if batch and used > self._limit:
                    break
                batch.append((item, result))
            self._waiting.popleft()
        return batch


class Lookup(Generic[S, R]):
    """Coalesces lookups by key: one `load` serves everyone who asks of the same source at the same time."""

    def __init__(self, load: Callable[[S, Collection[str]], Awaitable[Mapping[str, R]]]) -> None:
        self._load = load
        self._sources: dict[S, Coalescer[Collection[str], dict[str, R]]] = {}

    async def __call__(self, source: S, keys: Collection[str]) -> dict[str, R]:
        if source not in self._sources:
            self._sources[source] = Coalescer(partial(self._load_all, source), size=len)
        return await self._sources[source](keys)

    async def _load_all(self, source: S, asked: list[Collection[str]]) -> list[dict[str, R]]:
        found = await self._load(source, {key for keys in asked for key in keys})
        return [{key: found[key] for key in keys if key in found} for keys in asked]
