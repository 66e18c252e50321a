"""A space or a person as JSON Lines. Facts are left out, since loading folds them from the claims."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import LiteralString

import msgspec

from factbus.operations import EXPORT_FORMAT
from memory.audiences import handle_key
from memory.records import Record
from storage import agents, handles, inbox
from storage.database import Database

_AGENTS: LiteralString = f"SELECT {agents.PROFILE} FROM factbus.agents WHERE space = %(space)s"
_PERSONS: LiteralString = (
    "SELECT to_json(person)::text FROM factbus.handles WHERE space = %(space)s AND handle = person[1]"
)
_MESSAGES: LiteralString = "SELECT body::text FROM factbus.messages WHERE space = %(space)s"
_CLAIMS: LiteralString = "SELECT body::text FROM factbus.claims WHERE space = %(space)s"
# In the order said, so that loading never has to fold a slot again.
_SAID: LiteralString = """ ORDER BY home, topic, body->>'at' COLLATE "C" """
_TIERS: LiteralString = """SELECT json_build_array(audience, topic, tier)::text FROM factbus.tiers
    WHERE space = %(space)s AND tier <> 'hot' AND NOT pinned"""
_WATERMARKS: LiteralString = (
    "SELECT json_build_array(key, at)::text FROM factbus.watermarks WHERE space = %(space)s"
)

_ZONES: LiteralString = """SELECT json_build_object('handle', handle, 'chosen', chosen, 'zone', zone, 'at', at)::text
    FROM factbus.zones WHERE space = %(space)s"""
_OF_SPACE: list[tuple[str, LiteralString]] = [
    ("agent", _AGENTS),
    ("person", _PERSONS),
    ("message", _MESSAGES),
    ("claim", _CLAIMS + _SAID),
    ("tier", _TIERS),
    ("letter", "SELECT body::text, read FROM factbus.inbox WHERE space = %(space)s"),
    ("audit", "SELECT body::text FROM factbus.audit WHERE space = %(space)s"),
    ("zone", _ZONES),
    ("watermark", _WATERMARKS),
]
_OF_PERSON: list[tuple[str, LiteralString]] = [
    ("person", _PERSONS + " AND handle = ANY (%(handles)s)"),
    ("message", _MESSAGES + " AND speaker = ANY (%(keys)s)"),
    ("claim", _CLAIMS + " AND home = ANY (%(keys)s)" + _SAID),
    ("claim", _CLAIMS + " AND speaker = ANY (%(keys)s) AND speaker <> home" + _SAID),
    ("tier", _TIERS + " AND audience = ANY (%(keys)s)"),
    ("zone", _ZONES + " AND handle = ANY (%(handles)s)"),
    ("watermark", _WATERMARKS + " AND split_part(key, ':', 1) = ANY (%(keys)s)"),
]


# An export holds a connection for as long as its reader takes.
_under_way = asyncio.Semaphore(2)


async def lines(database: Database, space: str, handle: str | None) -> AsyncIterator[bytes]:
    """The export of one moment, in runs of whole lines."""
    async with _under_way, database.snapshot(space) as snapshot:
        person = (await handles.persons(snapshot, [handle]))[handle] if handle else []
        yield msgspec.json.encode(Record(factbus_export=EXPORT_FORMAT, space=space)) + b"\n"
        count, keys = 1, [handle_key(one) for one in person]
        for field, query in _OF_PERSON if handle else _OF_SPACE:
            async with aclosing(snapshot.runs(query, handles=person, keys=keys)) as runs:
                async for run in runs:
                    bodies = (inbox.decode(row) if field == "letter" else msgspec.Raw(row[0]) for row in run)
                    yield b"".join(msgspec.json.encode({field: body}) + b"\n" for body in bodies)
                    count += len(run)
        yield msgspec.json.encode(Record(end=count)) + b"\n"
