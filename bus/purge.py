"""Taking what an erased person, group or space said out of Redis."""

from collections.abc import Mapping
from datetime import datetime

import msgspec
from redis.asyncio import Redis

from bus import entries, facts, keys
from bus.connection import RawEntry, call
from bus.entries import Entry, Forward
from bus.events import Candidate, Command, Outcome
from bus.turns import LastTurn
from factbus.models import Message, Place
from memory.audiences import SPACE, handle_key
from memory.messages import is_erased


async def purge(redis: Redis, space: str, marks: Mapping[str, datetime], seq: int) -> None:
    """`marks` are the erasure's watermarks, and `seq` is its last change, which has been published."""
    # In the order of the flow, so that nothing slips past.
    for stream in (keys.overflow(space), keys.INBOUND, keys.CANDIDATES, keys.CLAIMS):
        async for page in entries.scan(redis, stream):
            covered = [Entry.read(raw) for raw in page if _covers(space, marks, stream, raw)]
            # A message still gets its receipt.
            await entries.finish(redis, stream, [(entry, _tombstone(entry)) for entry in covered])
    async for page in entries.scan(redis, keys.DEAD):
        dead = [
            raw[0] for raw in page if _covers(space, marks, raw[1][b"stream"].decode(), raw, unreadable=True)
        ]
        if dead:
            await call(redis, "XDEL", keys.DEAD, *dead)
    async for page in entries.scan(redis, keys.FACTS):
        if told := [raw[0] for raw in page if Entry.read(raw).space == space and _blanked(raw, marks, seq)]:
            await call(redis, "XDEL", keys.FACTS, *told)
    async for key in redis.scan_iter(keys.turn(space, "*"), count=1000):
        if stored := await call(redis, "GET", key):
            speaker = handle_key(msgspec.json.decode(stored, type=LastTurn).handle)
            if marks.keys() & {SPACE, speaker, key.decode().rpartition(":")[2]}:
                await call(redis, "DEL", key)


def _blanked(raw: RawEntry, marks: Mapping[str, datetime], until: int) -> bool:
    route = facts.read(raw).route
    return route.seq <= until and route.kind != "reload" and bool(marks.keys() & {SPACE, *route.about})


def _tombstone(entry: Entry) -> Forward | None:
    return Forward(keys.CLAIMS, Outcome(entry.receipt)) if entry.receipt else None


def _covers(
    space: str, marks: Mapping[str, datetime], stream: str, raw: RawEntry, *, unreadable: bool = False
) -> bool:
    entry = Entry.read(raw)
    if entry.space != space:
        return False
    try:
        origin = _origin(stream, entry)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        # There is no telling whose it is.
        return unreadable or SPACE in marks
    return origin is not None and is_erased(*origin, marks)


def _origin(stream: str, entry: Entry) -> tuple[Place | None, datetime] | None:
    if stream == keys.COMMANDS:
        command = msgspec.json.decode(entry.data, type=Command)
        return command.place, command.at
    if stream == keys.CLAIMS:
        candidate = msgspec.json.decode(entry.data, type=Outcome).candidate
        message = candidate and candidate.message
    elif stream == keys.CANDIDATES:
        message = msgspec.json.decode(entry.data, type=Candidate).message
    else:
        message = msgspec.json.decode(entry.data, type=Message)
    return (message.place, min(message.at or entry.added_at, entry.added_at)) if message else None
