"""Decides which of the entries that a consumer holds are worked on next."""

from collections import deque
from collections.abc import Container
from typing import Generic, NamedTuple, TypeVar

from bus.entries import Entry
from runtime.pages import PAGE_BYTES

E = TypeVar("E")

SUSPECT = 2  # crashes


class Held(NamedTuple, Generic[E]):
    entry: Entry
    event: E
    crashes: int


class Batch(NamedTuple, Generic[E]):
    space: str
    lane: str
    items: list[Held[E]]


class Scheduler(Generic[E]):
    """Fair between spaces, and between the lanes of a space. A lane is a queue that runs one batch at a time."""

    def __init__(self) -> None:
        self._queues: dict[tuple[str, str], deque[Held[E]]] = {}
        self._ready: dict[str, deque[str]] = {}

    def add(self, lane: str, held: Held[E]) -> None:
        space = held.entry.space
        if (space, lane) not in self._queues:
            self._queues[space, lane] = deque()
            self._ready.setdefault(space, deque()).append(lane)
        self._queues[space, lane].append(held)

    def take(self, most: int) -> Batch[E] | None:
        """What is waiting in the next lane. An entry suspected of crashing its worker goes alone."""
        if not self._ready:
            return None
        space = next(iter(self._ready))
        lanes = self._ready.pop(space)
        lane = lanes.popleft()
        if lanes:
            self._ready[space] = lanes
        queue = self._queues[space, lane]
        items = [queue.popleft()]
        size = len(items[0].entry.data)
        while queue and len(items) < most and size < PAGE_BYTES:
            if max(items[0].crashes, queue[0].crashes) >= SUSPECT:
                break
            items.append(queue.popleft())
            size += len(items[-1].entry.data)
        return Batch(space, lane, items)

    def drop(self, entry_ids: Container[str]) -> list[Held[E]]:
        """Take out those of these entries that are still waiting."""
        dropped = [held for queue in self._queues.values() for held in queue if held.entry.id in entry_ids]
        for key, queue in self._queues.items():
            self._queues[key] = deque(held for held in queue if held.entry.id not in entry_ids)
        for space, lanes in list(self._ready.items()):
            for lane in [lane for lane in lanes if not self._queues[space, lane]]:
                lanes.remove(lane)
                del self._queues[space, lane]
            if not lanes:
                del self._ready[space]
        return dropped

    def done(self, batch: Batch[E]) -> None:
        if self._queues[batch.space, batch.lane]:
            self._ready.setdefault(batch.space, deque()).append(batch.lane)
        else:
            del self._queues[batch.space, batch.lane]
