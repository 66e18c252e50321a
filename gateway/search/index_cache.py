"""The gateway's cache: a search index for each view that was read lately, kept current by the fanout."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable
from datetime import UTC, datetime

import msgspec
import numpy as np

from factbus.models import Fact, Update
from gateway.feeds.fanout import Fanout
from memory.changes import Change
from memory.fold import words
from retrieval.index import Index, Item
from storage import facts, vectors
from storage.database import Database, Space
from storage.tokens import Caller

MAX_FACTS = 200_000
MAX_INDEXES = 20_000
PAGE = 1000

_decode_update = msgspec.json.Decoder(Update).decode


class CachedIndex:
    def __init__(self, space: Space, audience: str, embedder: str | None) -> None:
        self.index = Index()
        self._space = space
        self._reader = audience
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

    async def refresh(self, vector_saves: int) -> None:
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
            if self._embedder and self._unembedded and (heard or vector_saves != self._looked_at):
                await self._load_vectors(self._embedder, vector_saves)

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
        self.index.put(Item(fact, words(fact), fact.speaker, sessions))
        self._unembedded.add(fact.slot)

    async def _load_vectors(self, embedder: str, vector_saves: int) -> None:
        wanted = list(self._unembedded)
        for start in range(0, len(wanted), PAGE):
            for slot, vector in (
                await vectors.load(self._space, embedder, wanted[start : start + PAGE])
            ).items():
                self.index.set_vector(slot, np.frombuffer(vector, "<f2").astype(np.float32))
                self._unembedded.discard(slot)
        self._looked_at = vector_saves


class IndexCache:
    def __init__(self, database: Database, fanout: Fanout, embedder: str | None) -> None:
        self._database = database
        self._fanout = fanout
        self._embedder = embedder
        self._cache: OrderedDict[tuple[str, str], _Kept] = OrderedDict()
        self._facts = 0

    async def indexes(self, caller: Caller, audiences: list[str]) -> list[Index]:
        """As current as Postgres was when the caller's token was checked."""
        kept = [self._open(caller, audience) for audience in audiences]
        try:
            await self._fanout.catch_up(caller.space, caller.seq)
            for one in kept:
                await one.cached.refresh(caller.vector_saves)
            return [one.cached.index for one in kept]
        finally:
            for one in kept:
                one.users -= 1
                self._facts += len(one.cached.index) - one.size
                one.size = len(one.cached.index)
            self._evict(len(kept))

    def _open(self, caller: Caller, audience: str) -> "_Kept":
        key = caller.space, audience
        if key not in self._cache:
            cached = CachedIndex(self._database.space(caller.space), audience, self._embedder)
            self._cache[key] = _Kept(
                cached, self._fanout.listen(caller.space, caller.seq, [audience], cached.hear)
            )
        self._cache.move_to_end(key)
        self._cache[key].users += 1
        return self._cache[key]

    def _evict(self, spare: int) -> None:
        while len(self._cache) > spare and (self._facts > MAX_FACTS or len(self._cache) > MAX_INDEXES):
            key, oldest = next(iter(self._cache.items()))
            if oldest.users:
                return
            del self._cache[key]
            self._facts -= oldest.size
            oldest.stop_listening()


class _Kept(msgspec.Struct):
    cached: CachedIndex
    stop_listening: Callable[[], None]
    size: int = 0
    users: int = 0
