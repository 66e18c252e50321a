"""Calls that are made at the same time share one trip. A lone call goes at once."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Together(Generic[T, R]):
    """A call never joins a trip that has left, so its answer is no older than the call."""

    def __init__(
        self,
        trip: Callable[[list[T]], Awaitable[Sequence[R | Exception]]],
        *,
        trips: int = 1,
        room: int = 1000,
        size: Callable[[T], int] = lambda _: 1,
    ) -> None:
        self._trip = trip
        self._trips = trips
        self._room = room
        self._size = size
        self._waiting: deque[tuple[T, asyncio.Future[R]]] = deque()
        self._drivers: set[asyncio.Task[None]] = set()

    async def __call__(self, item: T) -> R:
        result: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, result))
        self._drivers = {driver for driver in self._drivers if not driver.done()}
        if len(self._drivers) < self._trips:
            self._drivers.add(asyncio.create_task(self._drive()))
        return await result

    async def _drive(self) -> None:
        while aboard := self._board():
            answers: Sequence[R | Exception]
            try:
                answers = await self._trip([item for item, _ in aboard])
            except Exception as error:
                answers = [error] * len(aboard)
            for (_, result), answer in zip(aboard, answers, strict=True):
                if result.cancelled():
                    continue
                if isinstance(answer, Exception):
                    result.set_exception(answer)
                else:
                    result.set_result(answer)

    def _board(self) -> list[tuple[T, asyncio.Future[R]]]:
        aboard: list[tuple[T, asyncio.Future[R]]] = []
        used = 0
        while self._waiting:
            item, result = self._waiting[0]
            if not result.cancelled():
                used += self._size(item)
                if aboard and used > self._room:
                    break
                aboard.append((item, result))
            self._waiting.popleft()
        return aboard
