"""Keeps in memory an index for each audience that was read lately."""

from collections import OrderedDict
from collections.abc import Callable

import msgspec

from gateway.feeds.fanout import Fanout
from memory.audiences import FLEET, Viewpoint
from retrieval.index import Index
from retrieval.views import LoadedView
from storage.database import Database
from storage.tokens import Caller

MAX_ITEMS = 200_000
MAX_VIEWS = 20_000


class _Cached(msgspec.Struct):
    view: LoadedView
    stop_listening: Callable[[], None]
    size: int = 0
    users: int = 0  # the requests that are reading it


class IndexCache:
    def __init__(self, database: Database, fanout: Fanout, reader: str) -> None:
        self._database = database
        self._fanout = fanout
        self._reader = reader
        self._cached: OrderedDict[tuple[str, ...], _Cached] = OrderedDict()
        self._items = 0

    async def indexes(self, caller: Caller, viewpoint: Viewpoint) -> list[Index]:
        """As current as Postgres was when the caller's token was checked."""
        used = [
            self._open(caller, one, [] if one == FLEET else viewpoint.homes) for one in viewpoint.audiences
        ]
        try:
            await self._fanout.catch_up(caller.space, caller.seq)
            for one in used:
                await one.view.refresh(caller.seq, caller.vector_saves)
            return [one.view.index for one in used]
        finally:
            for one in used:
                one.users -= 1
                self._items += len(one.view.index) - one.size
                one.size = len(one.view.index)
            self._evict(len(used))

    def _open(self, caller: Caller, audience: str, homes: list[str]) -> _Cached:
        key = caller.space, audience, *homes
        if key not in self._cached:
            view = LoadedView(self._database.space(caller.space), audience, homes, self._reader)
            self._cached[key] = _Cached(
                view, self._fanout.listen(caller.space, caller.seq, view.recipients, view.hear)
            )
        self._cached.move_to_end(key)
        self._cached[key].users += 1
        return self._cached[key]

    def _evict(self, spare: int) -> None:
        while len(self._cached) > spare and (self._items > MAX_ITEMS or len(self._cached) > MAX_VIEWS):
            key, oldest = next(iter(self._cached.items()))
            if oldest.users:
                return
            del self._cached[key]
            self._items -= oldest.size
            oldest.stop_listening()
