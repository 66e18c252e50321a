"""One transaction's work on a space's slots: claims in, facts and changes out."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Mapping, MutableSet
from contextlib import asynccontextmanager
from datetime import datetime, timedelta

from msgspec.structs import replace
from redis.asyncio import Redis

from bus import keys
from bus.connection import call
from factbus.models import Place, Tier
from memory.audiences import NOWHERE, Viewpoint
from memory.changes import Change, Log
from memory.claims import Claim
from memory.fold import State, fold, versions, words
from memory.slots import Slot
from memory.views import Position, Views, placed
from storage import changes, claims, handles, rows
from storage.database import Database, Transaction
from workers.resolver.relay import relay

CHUNK = 1000
"""Long jobs flush after this many slots, which bounds their memory and their time between statements."""


class UnitOfWork:
    def __init__(self, transaction: Transaction) -> None:
        self.transaction = transaction
        self.log = Log(transaction.seq)
        self.persons: dict[str, list[str]] = {}
        self.views = Views()
        self.removed_from: MutableSet[str] = (
            set()
        )  # the ids of slots that have lost words since the last `announce`
        self.logged: list[Change] = []  # by the last flush; the relay reads any earlier ones from the log
        self.emptied_chats: MutableSet[str] = set()  # those in which a message has lost its words
        self.removed_sources: MutableSet[str] = set()  # turns and facts, as a claim's `borrowed` names them
        self._unsaved: list[Claim] = []
        self._states: dict[Slot, State | None] = {}
        # For each slot that has changed since the last `announce`, the state that subscribers know.
        self._announced: dict[Slot, State | None] = {}

    async def meet(self, places: Iterable[Place | None]) -> None:
        """Look up the persons at these places, which `viewpoint` needs."""
        await self._meet(place.handle for place in places if place)

    def viewpoint(self, place: Place | None, *, shared: bool = False) -> Viewpoint:
        if place is None or shared:
            return NOWHERE
        return Viewpoint(place, [] if place.group else self.persons[place.handle])

    def viewpoint_of(self, claim: Claim) -> Viewpoint:
        return self.viewpoint(claim.place, shared=claim.audience == "fleet")

    def slot_of(self, claim: Claim) -> Slot:
        return Slot(self.viewpoint_of(claim).audience, claim.topic)

    async def fetch(self, wanted: Iterable[Slot | Position]) -> None:
        """Read these slots' rows, which `state` needs."""
        missing = {Position(*position) for position in wanted if position not in self.views.rows}
        if missing:
            self.views.rows.update({position: {} for position in missing})
            for row in await rows.load(self.transaction, missing):
                self.views.rows[Position(row.audience, row.topic)][row.state.fact.slot] = row

    def state(self, slot: Slot) -> State | None:
        if slot not in self._states:
            own = (row.state for row in self.views.rows[Position(*slot)].values() if row.own)
            self._states[slot] = next(own, None)
        return self._states[slot]

    def set(self, slot: Slot, state: State | None) -> None:
        self._announced.setdefault(slot, self.state(slot))
        self._states[slot] = state

    async def stamp(self, slot: Slot) -> datetime:
        """The time for a tool's write: after all that it replaces, whatever the clocks say."""
        if slot in self._announced:
            await self.announce()  # so that subscribers hear of every acknowledged version
        newest = (row.state.last_order[0] for row in self.views.rows[Position(*slot)].values())
        return max([self.transaction.now(), *(at + timedelta(microseconds=1) for at in newest)])

    async def add(self, added: list[Claim]) -> dict[str, str]:
        """Keep these claims and fold them in. Returns the id of the fact that each assertion is behind."""
        self._unsaved += added
        return await self.fold_in(added)

    async def fold_in(self, added: list[Claim]) -> dict[str, str]:
        by_slot: dict[Slot, list[Claim]] = defaultdict(list)
        for claim in added:
            by_slot[self.slot_of(claim)].append(claim)
        await self.fetch(by_slot)
        fact_ids, late = {}, {}
        for slot, new in by_slot.items():
            state, viewpoint = self.state(slot), self.viewpoint_of(new[0])
            if state and any(claim.order <= state.last_order for claim in new):
                late[slot] = viewpoint
            else:
                fact_ids.update(self._keep(slot, fold(new, viewpoint, state)))
        return fact_ids | await self.refold(late) if late else fact_ids

    async def refold(self, slots: Mapping[Slot, Viewpoint]) -> dict[str, str]:
        """Fold these slots afresh from their stored claims."""
        if not slots:
            return {}
        await self.save_claims()
        await self.fetch(slots)
        filed = {(home, slot.topic): slot for slot, viewpoint in slots.items() for home in viewpoint.homes}
        by_slot: dict[Slot, list[Claim]] = {slot: [] for slot in slots}
        for claim in await claims.load(self.transaction, filed):
            by_slot[filed[claim.home, claim.topic]].append(claim)
        fact_ids = {}
        for slot, stored in by_slot.items():
            fact_ids.update(self._keep(slot, fold(stored, slots[slot])))
        return fact_ids

    async def withdraw(self, withdrawn: list[Claim]) -> None:
        """Take these claims out, which restores what they had replaced."""
        if withdrawn:
            await self.save_claims()
            await self.meet(claim.place for claim in withdrawn)
            await claims.remove(self.transaction, withdrawn)
            await self.refold({self.slot_of(claim): self.viewpoint_of(claim) for claim in withdrawn})

    async def retier(self, slots: list[Slot], tier: Tier) -> None:
        await self.fetch(slots)
        for slot in slots:
            if (state := self.state(slot)) and not state.pinned:
                self.set(slot, _in_tier(state, tier))

    async def announce(self) -> None:
        """Bring the views up to the slots' states, and log what their audiences must hear."""
        changed = [(slot, old, self._states[slot]) for slot, old in self._announced.items()]
        self._announced = {}
        grouped = (state for _, *states in changed for state in states if state and state.fact.group)
        await self._meet(speaker for state in grouped for speaker in state.speakers)
        edits: list[tuple[Position, str, State | None]] = []
        for slot, old, new in changed:
            if known := new or old:
                now_placed = dict.fromkeys(placed(slot, old, self.persons)) | placed(slot, new, self.persons)
                edits += [(position, known.fact.slot, state) for position, state in now_placed.items()]
        await self.fetch(position for position, _, _ in edits)
        for edit in edits:
            self.views.put(*edit)
        self.views.announce(self.log, self.transaction.now(), self.removed_from)
        self.removed_from = set()

    async def save_claims(self) -> None:
        if self._unsaved:
            await claims.add(self.transaction, self._unsaved)
            self._unsaved = []

    async def flush(self) -> None:
        """Write everything, so that SQL sees it."""
        await self.announce()
        await self.save_claims()
        await rows.save(self.transaction, self.views)
        self.views, self._states = Views(), {}
        if self.log.changes:
            await changes.append(self.transaction, self.log.changes)
            self.logged, self.log.changes = self.log.changes, []

    async def relay(self, redis: Redis) -> None:
        """After the commit, put the changes on the facts stream."""
        if self.emptied_chats:  # the filter keeps a copy of each chat's last question
            await call(redis, "DEL", *(keys.turn(self.transaction.name, chat) for chat in self.emptied_chats))
        await relay(self.transaction.database.space(self.transaction.name), redis, self.log.seq, self.logged)

    async def _meet(self, speakers: Iterable[str]) -> None:
        if strangers := {handle for handle in speakers if handle not in self.persons}:
            self.persons |= await handles.persons(self.transaction, strangers)

    def _keep(self, slot: Slot, states: dict[str, State]) -> dict[str, str]:
        old, new = self.state(slot), next(reversed(states.values()), None)
        if (
            old
            and new
            and not (old.pinned or new.pinned)
            and (old.fact.id, old.fact.at) == (new.fact.id, new.fact.at)
        ):
            new = _in_tier(new, old.fact.tier)  # only its past changed, which is no use of it
        if old and new and old.fact.standing and new.standing is None and words(old.fact) == words(new.fact):
            new = as_standing(new)  # the index worker found that, and will not read the same words again
        self.set(slot, new)
        facts = versions(states.values())
        return {claim: facts[state.fact.version].id for claim, state in states.items() if not state.empty}


def as_standing(state: State) -> State:
    return replace(state, fact=replace(state.fact, standing=True))


def _in_tier(state: State, tier: Tier) -> State:
    return replace(state, fact=replace(state.fact, tier=tier))


@asynccontextmanager
async def unit_of_work(database: Database, redis: Redis, space: str) -> AsyncIterator[UnitOfWork]:
    """Commits on leaving, and then puts the changes on the facts stream."""
    async with database.write(space) as transaction:
        work = UnitOfWork(transaction)
        yield work
        await work.flush()
    await work.relay(redis)
