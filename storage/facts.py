"""Reading facts. Every query names its audiences, which is what keeps private facts private."""

from datetime import datetime
from typing import LiteralString

from memory.views import Row
from runtime.pages import PAGE_BYTES, Page
from storage.database import Space
from storage.params import as_json
from storage.rows import COLUMNS, decode, decode_page

_UNEXPIRED: LiteralString = "(expires_at IS NULL OR expires_at > %(now)s)"
_VISIBLE: LiteralString = f"shown AND {_UNEXPIRED}"
_OF_AUDIENCE: LiteralString = f"""
    SELECT {COLUMNS} FROM factbus.facts
    WHERE space = %(space)s AND audience = %(audience)s AND (topic, slot) > (%(topic)s, %(slot)s) AND {_VISIBLE}
    ORDER BY topic, slot LIMIT %(limit)s"""
_EDGES_BYTES = 2 * PAGE_BYTES  # a walk reads more edges than it returns


async def under(space: Space, prefixes: list[tuple[str, str]]) -> tuple[int, list[Row]]:
    """The rows under each audience and topic prefix, hidden ones too, and the `seq` that they stand at."""
    seq, rows = 0, []
    async for run in space.runs(
        f"""SELECT s.seq, f.* FROM factbus.spaces s LEFT JOIN (
                SELECT f.* FROM json_array_elements(%(prefixes)s::json) p, LATERAL (
                    SELECT {COLUMNS} FROM factbus.facts
                    WHERE space = %(space)s AND audience = p->>0 AND topic >= p->>1 AND topic < (p->>1) || '~'
                    OFFSET 0) f) f ON true
            WHERE s.name = %(space)s""",
        prefixes=as_json(prefixes),
    ):
        seq = run[0][0] if run else seq
        rows += decode(row[1:] for row in run if row[1])
    return seq, rows


async def by_id(space: Space, fact_id: str, audiences: list[str], now: datetime) -> Row | None:
    """A person's own fact counts even while a newer one of theirs in a group hides it."""
    found = await space.rows(
        f"""WITH named AS MATERIALIZED (SELECT * FROM factbus.facts WHERE id = %(id)s)
            SELECT {COLUMNS} FROM named
            WHERE space = %(space)s AND audience = ANY (%(audiences)s) AND (shown OR own AND live) AND {_UNEXPIRED}""",
        id=fact_id,
        audiences=audiences,
        now=now,
    )
    return decode(found)[0] if found else None


async def page_of_audience(
    space: Space, audience: str, after: tuple[str, str], limit: int, now: datetime
) -> Page[Row]:
    """An audience's facts, past a topic and slot."""
    found = await space.page(_OF_AUDIENCE, limit, audience=audience, topic=after[0], slot=after[1], now=now)
    return await decode_page(found)


async def page_of_space(space: Space, after: tuple[str, str], limit: int, now: datetime) -> Page[Row]:
    """Every audience's facts, past an audience and topic."""
    found = await space.page(
        f"""SELECT {COLUMNS} FROM factbus.facts
            WHERE space = %(space)s AND (audience, topic) > (%(audience)s, %(topic)s)
              AND own IS TRUE AND live IS TRUE AND {_UNEXPIRED}
            ORDER BY audience, topic LIMIT %(limit)s""",
        limit,
        audience=after[0],
        topic=after[1],
        now=now,
    )
    return await decode_page(found)


async def edges_from(
    space: Space, audiences: list[str], subjects: list[str], predicate: str, limit: int, now: datetime
) -> Page[Row]:
    """`predicate` is a name's key, or empty for any."""
    found = await space.page(
        f"""SELECT f.* FROM unnest(%(subjects)s::text[]) s, unnest(%(audiences)s::text[]) r, LATERAL (
                SELECT {COLUMNS} FROM factbus.facts
                WHERE space = %(space)s AND audience = r AND object IS NOT NULL AND {_VISIBLE}
                  AND topic >= s || %(predicate)s AND topic < s || %(predicate)s || '~' OFFSET 0) f
            LIMIT %(limit)s""",
        limit,
        _EDGES_BYTES,
        audiences=audiences,
        subjects=subjects,
        predicate=predicate,
        now=now,
    )
    return await decode_page(found)


async def edges_to(
    space: Space, audiences: list[str], objects: list[str], predicate: str, limit: int, now: datetime
) -> Page[Row]:
    found = await space.page(
        f"""SELECT f.* FROM unnest(%(objects)s::text[]) o, unnest(%(audiences)s::text[]) r, LATERAL (
                SELECT {COLUMNS} FROM factbus.facts
                WHERE object = o AND space = %(space)s AND audience = r AND {_VISIBLE}
                  AND substr(topic, 25, 24) >= %(predicate)s AND substr(topic, 25, 24) < %(predicate)s || '~'
                ORDER BY substr(topic, 25, 24) OFFSET 0) f
            LIMIT %(limit)s""",
        limit,
        _EDGES_BYTES,
        audiences=audiences,
        objects=objects,
        predicate=predicate,
        now=now,
    )
    return await decode_page(found)
