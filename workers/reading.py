"""Reads a batch of a space's new facts and turns, and acts on what that shows."""

from typing import NamedTuple

from factbus.models import Place, Turn
from memory.views import Row
from retrieval import requests
from retrieval.items import Item, fact_item, turn_item
from retrieval.pool import Pool
from retrieval.readings import STANDING, Reader, Reading
from retrieval.views import LoadedView
from storage import handles, vectors
from storage.database import Space
from workers.resolver.hiding import hide
from workers.resolver.unit_of_work import UnitOfWork, as_standing

BATCH = 128


class _Read(NamedTuple):
    item: Item
    seq: int
    reading: Reading
    row: Row | None  # for a fact


class Batch:
    """`read` does the slow part with no lock held, and `save` then writes it."""

    def __init__(self, space: Space, reader: Reader) -> None:
        self._space = space
        self._reader = reader
        self._read: list[_Read] = []
        self._hidings: list[tuple[Place, Item, list[Item]]] = []
        self.reached = 0  # everything up to this `seq` has a reading, once the batch is saved

    def __len__(self) -> int:
        return len(self._read)

    async def read(self, after: int, until: int) -> None:
        name = self._reader.name
        rows = await vectors.lacking(self._space, name, after, until, BATCH)
        until = rows[-1].seq if len(rows) == BATCH else until
        turns = await vectors.lacking_turns(self._space, name, after, until, BATCH)
        # Many turns share a `seq`, so the last one's may have more.
        self.reached = turns[-1][0] - 1 if len(turns) == BATCH else until
        found: list[tuple[Item, int, Row | None]] = [
            (fact_item(row.state.fact, [], [], row.state.standing), row.seq, row) for row in rows
        ]
        found += ((turn_item(stored), seq, None) for seq, stored in turns)
        readings = await self._reader.read([item.words for item, _, _ in found])
        self._read = [
            _Read(item, seq, reading, row) for (item, seq, row), reading in zip(found, readings, strict=True)
        ]
        for read in self._read:
            if (place := _speaker(read)) and (asking := requests.asking_part(read.item.words, read.reading)):
                self._hidings.append((place, read.item, await self._meant(place, read.item, asking)))

    async def save(self, work: UnitOfWork, indexed: int) -> None:
        encoded = [(read.item.id, read.seq, *read.reading.encode()) for read in self._read]
        saved = await vectors.save(work.transaction, self._reader.name, encoded, indexed)
        slots = [
            read.row.slot
            for read in self._read
            if read.row and read.item.id in saved and _is_newly_standing(read)
        ]
        await work.fetch(slots)
        for slot in slots:
            if state := work.state(slot):
                work.set(slot, as_standing(state))
        for place, request, meant in self._hidings:
            await hide(work, place, request.shown, [item.shown for item in meant])

    async def _meant(self, place: Place, request: Item, asking: str) -> list[Item]:
        viewpoint = await handles.viewpoint(self._space, place)
        view = LoadedView(self._space, viewpoint.audience, viewpoint.homes, self._reader.name)
        await view.refresh(0, 0)
        for read in self._read:
            view.index.set_reading(read.item.id, read.reading)
        topic = requests.topic_of(asking)
        [reading] = await self._reader.read([topic or "."])
        return requests.meant(
            Pool([view.index]), request, topic, reading.vectors[0] if reading.vectors.size else None
        )


def _speaker(read: _Read) -> Place | None:
    """The place of the person who said it, if a person did."""
    shown = read.item.shown
    if isinstance(shown, Turn):
        return Place(shown.channel, shown.sender, shown.group) if shown.role == "user" else None
    if not (read.item.chat and read.row and read.row.state.speakers):
        return None
    channel, _, sender = (shown.about or read.row.state.speakers[-1]).partition(":")
    return Place(channel, sender, shown.group)


def _is_newly_standing(read: _Read) -> bool:
    """The fleet's facts are in everybody's context, so one is standing only if a tool says so."""
    fact = read.item.fact
    undecided = fact and not fact.standing and read.item.standing is None and fact.audience != "fleet"
    return bool(undecided) and read.reading.standing.max() >= STANDING
