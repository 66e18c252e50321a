"""Taking what an erased person, group or space said out of Redis."""

from collections.abc import Mapping
from datetime import datetime

import msgspec
from msgspec.structs import replace
from redis.asyncio import Redis

from bus import entries, facts, keys
from bus.connection import RawEntry, call
from bus.entries import Entry, Forward
from bus.events import Candidate, Command, Outcome
from bus.turns import LastTurn
from memory.audiences import SPACE, handle_key
from memory.handles import usual_place
from memory.messages import Admitted, is_erased

Marks = Mapping[str, datetime]


async def purge(redis: Redis, space: str, marks: Marks, seq: int) -> None:
    """`marks` are the erasure's watermarks, and `seq` is its last change, which has been published."""
    # In the order of the flow, so that nothing slips past.
    for stream in (keys.overflow(space), keys.INBOUND, keys.CANDIDATES, keys.CLAIMS, keys.COMMANDS):
        async for page in entries.scan(redis, stream):
            ours = [entry for entry in map(Entry.read, page) if entry.space == space]
            found = [(entry, _replacement(marks, stream, entry, unreadable=SPACE in marks)) for entry in ours]
            await entries.finish(redis, stream, [(entry, new[0]) for entry, new in found if new])
    for stream, covers in ((keys.DEAD, _covers_dead), (keys.FACTS, _covers_change)):
        async for page in entries.scan(redis, stream):
            if ids := [raw[0] for raw in page if Entry.read(raw).space == space and covers(marks, seq, raw)]:
                await call(redis, "XDEL", stream, *ids)
    async for key in redis.scan_iter(keys.turn(space, "*"), count=1000):
        if stored := await call(redis, "GET", key):
            speaker = handle_key(msgspec.json.decode(stored, type=LastTurn).handle)
            if marks.keys() & {SPACE, speaker, key.decode().rpartition(":")[2]}:
                await call(redis, "DEL", key)
    async for key in redis.scan_iter(keys.asked(space, "*"), count=1000):
        if marks.keys() & {SPACE, key.decode().rpartition(":")[2]}:
            await call(redis, "DEL", key)


def _covers_dead(marks: Marks, _: int, raw: RawEntry) -> bool:
    return bool(_replacement(marks, raw[1][b"stream"].decode(), Entry.read(raw), unreadable=True))


def _covers_change(marks: Marks, until: int, raw: RawEntry) -> bool:
    route = facts.read(raw).route
    return route.seq <= until and route.kind != "reload" and bool(marks.keys() & {SPACE, *route.erasure_keys})


def _replacement(
    marks: Marks, stream: str, entry: Entry, *, unreadable: bool
) -> tuple[Forward | None] | None:
    """What the entry becomes, in a tuple, or None if it stays. There is no telling whose an unreadable one is."""
    # A message still gets its receipt.
    tombstone = (Forward(keys.CLAIMS, Outcome(entry.receipt)) if entry.receipt else None,)
    try:
        event = _decode(stream, entry)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return tombstone if unreadable else None
    if isinstance(event, Command):
        # Its gateway sends it again, and is then refused.
        return (None,) if event.name != "erase" and is_erased(event.place, event.at, marks) else None
    if event is None:
        return None
    if is_erased(
        usual_place(event.message.place), min(event.message.at or entry.added_at, entry.added_at), marks
    ):
        return tombstone
    if event.asker in marks:
        return (Forward(keys.CANDIDATES, replace(event, before=None, asker=None)),)
    return None


def _decode(stream: str, entry: Entry) -> Command | Candidate | None:
    if stream == keys.COMMANDS:
        return msgspec.json.decode(entry.data, type=Command)
    if stream == keys.CLAIMS:
        return msgspec.json.decode(entry.data, type=Outcome).candidate
    if stream == keys.CANDIDATES:
        return msgspec.json.decode(entry.data, type=Candidate)
    return Candidate(entry.receipt, entry.agent, msgspec.json.decode(entry.data, type=Admitted).plain())
