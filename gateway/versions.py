"""`history`. A key can have any number of versions, so its claims are folded as they are read."""

import re
from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta
from itertools import groupby

from msgspec.structs import replace

from factbus.errors import Invalid
from factbus.models import Fact
from factbus.tools import Versions
from memory.audiences import Viewpoint
from memory.fold import State, fold, versions
from runtime.pacing import politely
from runtime.pages import PAGE_BYTES, first_page, json_size
from storage import claims
from storage.database import Space

_CURSOR = re.compile(r"(-?\d{1,18})\.(\d{1,18})\.(.+)", re.ASCII)
_EPOCH = datetime.fromtimestamp(0, UTC)

Order = tuple[int, int, str]


async def folds(
    space: Space, point: Viewpoint, prefix: str, until: datetime | None = None
) -> AsyncIterator[tuple[str, list[State]]]:
    """Each topic with the state after each of its claims. A long one comes in several runs, oldest first."""
    last: dict[str, State] = {}
    async for page in claims.in_order(space, point.homes, prefix):
        said = (claim for claim in page if until is None or claim.at <= until)
        for topic, run in groupby(said, lambda claim: claim.topic):
            states = list(fold(run, point, last.get(topic)).values())
            last = {topic: states[-1]}
            yield topic, states


async def page(
    space: Space, point: Viewpoint, prefix: str, current: list[Fact], limit: int, cursor: str | None
) -> Versions | None:
    """None if there is no version at all. The `current` facts are given as they stand, with their tiers."""
    newest, standing = _Newest(limit, cursor), {fact.id: fact for fact in current}
    async for fact in _versions(space, point, prefix):
        if fact.id not in standing:
            newest.offer(replace(fact, tier="cold"))
    async for fact in politely(current):
        newest.offer(fact)
    return newest.page() if newest.any else None


async def _versions(space: Space, point: Viewpoint, prefix: str) -> AsyncIterator[Fact]:
    last = None  # held back, since the next run may repeat it
    async for _, states in folds(space, point, prefix):
        for fact in versions(states).values():
            if last and (last.slot, last.version) != (fact.slot, fact.version):
                yield last
            last = fact
    if last:
        yield last


class _Newest:
    """Of the versions that it is offered, it keeps little more than the page that follows the cursor."""

    def __init__(self, limit: int, cursor: str | None) -> None:
        self.any = False
        self._limit = limit
        self._before = _read_cursor(cursor) if cursor else None
        self._now = datetime.now(UTC)
        self._kept: list[tuple[Order, int, Fact]] = []
        self._bytes = 0
        self._more = False

    def offer(self, fact: Fact) -> None:
        if fact.expires_at and fact.expires_at <= self._now:
            return
        self.any, order = True, ((fact.at - _EPOCH) // timedelta(microseconds=1), fact.version, fact.id)
        if self._before is None or order < self._before:
            self._kept.append((order, size := json_size(fact), fact))
            self._bytes += size
            if len(self._kept) > 2 * self._limit or self._bytes > 2 * PAGE_BYTES:
                self._cut()

    def page(self) -> Versions:
        self._cut()
        cursor = ".".join(map(str, self._kept[-1][0])) if self._more else None
        return Versions([fact for _, _, fact in self._kept], cursor)

    def _cut(self) -> None:
        ranked = sorted(self._kept, key=lambda kept: kept[0], reverse=True)
        self._kept = first_page(ranked[: self._limit], lambda kept: kept[1]).items
        self._bytes = sum(size for _, size, _ in self._kept)
        self._more = self._more or len(self._kept) < len(ranked)


def _read_cursor(cursor: str) -> Order:
    if not (parts := _CURSOR.fullmatch(cursor)):
        raise Invalid("`cursor` is not one that this call gave")
    return int(parts[1]), int(parts[2]), parts[3]
