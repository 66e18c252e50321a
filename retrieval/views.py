"""One audience's facts and turns, loaded into an index and kept current from the change log."""

import asyncio
from datetime import UTC, datetime

import msgspec

from factbus.models import Update
from memory.audiences import EVERYONE, FLEET, turns_key
from memory.changes import Change
from retrieval.index import Index
from retrieval.items import Item, fact_item, turn_item
from retrieval.readings import Reading
from runtime.pacing import politely
from storage import facts, turns, vectors
from storage.database import Space

PAGE = 1000

_decode_update = msgspec.json.Decoder(Update).decode


class LoadedView:
    """`homes` are the audience's chats, and `reader` names the vectors to use."""

    def __init__(self, space: Space, audience: str, homes: list[str], reader: str) -> None:
        self.index = Index()
        self._space = space
        self._audience = audience
        self._homes = [] if audience == FLEET else homes
        self._reader = reader
        self._loaded = False
        self._heard: dict[str, Change] = {}  # applied at the next read, which may never come
        self._turns_loaded = self._turns_heard = 0  # each a `seq`
        self._unread: set[str] = set()
        self._vector_saves = -1
        self._busy = asyncio.Lock()

    @property
    def recipients(self) -> list[str]:
        """Whose changes to pass to `hear`."""
        return [self._audience, *map(turns_key, [*self._homes, EVERYONE] if self._homes else [])]

    def hear(self, change: Change) -> None:
        route = change.route
        if route.slot and len(self._heard) < max(PAGE, len(self.index)):
            self._heard[route.slot] = change
        elif route.kind == "amended" and not route.slot and turns_key(EVERYONE) not in route.recipients:
            self._turns_heard = route.seq
        else:  # told to reload, or so far behind that reloading is cheaper
            self._loaded = False
            self._heard.clear()

    async def refresh(self, seq: int, vector_saves: int) -> None:
        """`seq` is one that the space has reached. New vectors are looked for if `vector_saves` has changed."""
        async with self._busy:
            try:
                changed = await self._apply_changes(seq)
                if self._unread and (changed or vector_saves != self._vector_saves):
                    await self._load_readings()
                    self._vector_saves = vector_saves
            except BaseException:
                self._loaded = False
                raise

    async def _apply_changes(self, seq: int) -> bool:
        if reloaded := not self._loaded:
            await self._load(seq)
        heard, self._heard = self._heard, {}
        async for slot, change in politely(heard.items()):
            route, fact = change.route, _decode_update(change.update).fact
            if fact and route.kind in ("fact", "amended"):
                self._put(fact_item(fact, route.sessions, route.periods, route.standing))
            else:
                self._remove(slot)
        if new_turns := self._turns_heard > self._turns_loaded:
            after, self._turns_loaded = self._turns_loaded, self._turns_heard
            await self._load_turns(after)
        return reloaded or new_turns or bool(heard)

    async def _load(self, seq: int) -> None:
        """Needs no snapshot: whatever changes meanwhile is heard, and applied after."""
        self.index, self._unread, after = Index(), set(), ("", "")
        self._loaded, self._turns_loaded, self._turns_heard = True, seq, seq
        more = True
        while more:
            rows, more = await facts.page_of_audience(
                self._space, self._audience, after, PAGE, datetime.now(UTC)
            )
            async for row in politely(rows):
                state = row.state
                self._put(fact_item(state.fact, state.sessions, state.periods, state.standing))
                after = row.topic, state.fact.slot
        if self._homes:
            await self._load_turns(None)

    async def _load_turns(self, after: int | None) -> None:
        async for run in turns.of_homes(self._space, self._homes, after):
            async for stored in politely(run):
                if stored.turn_text:
                    self._put(turn_item(stored))
                else:
                    self._remove(stored.id)

    def _put(self, item: Item) -> None:
        if not self.index.put(item) and item.sort != "small_talk":
            self._unread.add(item.id)

    def _remove(self, id: str) -> None:
        self.index.remove(id)
        self._unread.discard(id)

    async def _load_readings(self) -> None:
        wanted = list(self._unread)
        for start in range(0, len(wanted), PAGE):
            found = await vectors.load(self._space, self._reader, wanted[start : start + PAGE])
            async for id, vector, labels in politely(found):
                self.index.set_reading(id, Reading.decode(vector, labels))
                if labels is not None:
                    self._unread.discard(id)
