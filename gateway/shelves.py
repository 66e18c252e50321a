"""The gateway's cache: a search index for each view that was read lately, kept current by the hub."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable
from datetime import UTC, datetime

import msgspec
import numpy as np

from factbus.models import Fact, Update
from gateway.hub import Hub
from memory.changes import Change
from memory.fold import words
from memory.ranking import Entry, Index
from storage import facts, vectors
from storage.database import Database, Space
from storage.tokens import Caller

MAX_FACTS = 200_000
MAX_SHELVES = 20_000
PAGE = 1000

_decode_update = msgspec.json.Decoder(Update).decode


class Shelf:
    def __init__(self, space: Space, reader: str, embedder: str | None) -> None:
        self.index = Index()
        self._space = space
        self._reader = reader
        self._embedder = embedder
        self._loaded = False
        self._heard: dict[str, Change] = {}  # applied at the next read, which may never come
        self._unembedded: set[str] = set()
        self._looked_at = -1
        self._busy = asyncio.Lock()

    def hear(self, change: Change) -> None:
        if change.route.slot and len(self._heard) < max(PAGE, len(self.index)):
            self._heard[change.route.slot] = change
        else:  # told to reload, or so far behind that reloading is cheaper
            self._loaded = False
            self._heard.clear()

    async def refresh(self, indexed: int) -> None:
        async with self._busy:
            if not self._loaded:
                await self._load()
            heard, self._heard = self._heard, {}
            for slot, change in heard.items():
                fact = _decode_update(change.update).fact
                if fact and change.route.kind in ("fact", "amended"):
                    self._put(fact, change.route.sessions)
                else:
                    self.index.remove(slot)
                    self._unembedded.discard(slot)
            if self._embedder and self._unembedded and (heard or indexed != self._looked_at):
                await self._load_vectors(self._embedder, indexed)

    async def _load(self) -> None:
        """Needs no snapshot: whatever changes meanwhile is heard, and applied after."""
        self.index, self._unembedded, self._looked_at, after = Index(), set(), -1, ("", "")
        self._loaded = True
        try:
            while True:
                rows = await facts.page(self._space, self._reader, after, PAGE, datetime.now(UTC))
                for row in rows:
                    self._put(row.state.fact, row.state.sessions)
                if len(rows) < PAGE:
                    return
                after = rows[-1].topic, rows[-1].state.fact.slot
        except BaseException:
            self._loaded = False
            raise

    def _put(self, fact: Fact, sessions: list[str]) -> None:
        self.index.put(Entry(fact, words(fact), fact.speaker, sessions))
        self._unembedded.add(fact.slot)

    async def _load_vectors(self, embedder: str, indexed: int) -> None:
        wanted = list(self._unembedded)
        for start in range(0, len(wanted), PAGE):
            for slot, vector in (
                await vectors.load(self._space, embedder, wanted[start : start + PAGE])
            ).items():
                self.index.set_vector(slot, np.frombuffer(vector, "<f2").astype(np.float32))
                self._unembedded.discard(slot)
        self._looked_at = indexed


class Shelves:
    def __init__(self, database: Database, hub: Hub, embedder: str | None) -> None:
        self._database = database
        self._hub = hub
        self._embedder = embedder
        self._shelves: OrderedDict[tuple[str, str], _Kept] = OrderedDict()
        self._facts = 0

    async def indexes(self, caller: Caller, readers: list[str]) -> list[Index]:
        """As current as Postgres was when the caller's token was checked."""
        kept = [self._open(caller, reader) for reader in readers]
        try:
            await self._hub.catch_up(caller.space, caller.seq)
            for one in kept:
                await one.shelf.refresh(caller.indexed)
            return [one.shelf.index for one in kept]
        finally:
            for one in kept:
                one.readers -= 1
                self._facts += len(one.shelf.index) - one.size
                one.size = len(one.shelf.index)
            self._evict(len(kept))

    def _open(self, caller: Caller, reader: str) -> "_Kept":
        key = caller.space, reader
        if key not in self._shelves:
            shelf = Shelf(self._database.space(caller.space), reader, self._embedder)
            self._shelves[key] = _Kept(
                shelf, self._hub.listen(caller.space, caller.seq, [reader], shelf.hear)
            )
        self._shelves.move_to_end(key)
        self._shelves[key].readers += 1
        return self._shelves[key]

    def _evict(self, spare: int) -> None:
        while len(self._shelves) > spare and (self._facts > MAX_FACTS or len(self._shelves) > MAX_SHELVES):
            key, oldest = next(iter(self._shelves.items()))
            if oldest.readers:
                return
            del self._shelves[key]
            self._facts -= oldest.size
            oldest.stop_listening()


class _Kept(msgspec.Struct):
    shelf: Shelf
    stop_listening: Callable[[], None]
    size: int = 0
    readers: int = 0
