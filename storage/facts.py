"""Reading facts. Every query names its audiences, which is what keeps private facts private."""

from datetime import datetime
from typing import LiteralString

from memory.views import Row
from storage.database import Space
from storage.params import as_json
from storage.rows import COLUMNS, decode

_UNEXPIRED: LiteralString = "(expires_at IS NULL OR expires_at > %(now)s)"
_VISIBLE: LiteralString = f"shown AND {_UNEXPIRED}"


async def under(space: Space, prefixes: list[tuple[str, str]]) -> tuple[int, list[Row]]:
    """The rows under each audience and topic prefix, hidden ones too, and the `seq` that they stand at."""
    found = await space.rows(
        f"""SELECT s.seq, f.* FROM factbus.spaces s LEFT JOIN (
                SELECT f.* FROM json_array_elements(%(prefixes)s::json) p, LATERAL (
                    SELECT {COLUMNS} FROM factbus.facts
                    WHERE space = %(space)s AND audience = p->>0 AND topic >= p->>1 AND topic < (p->>1) || '~'
                    OFFSET 0) f) f ON true
            WHERE s.name = %(space)s""",
        prefixes=as_json(prefixes),
    )
    return found[0][0], decode(row[1:] for row in found if row[1])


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


async def page(space: Space, audience: str, after: tuple[str, str], limit: int, now: datetime) -> list[Row]:
    """A audience's facts, past a topic and slot."""
    found = await space.rows(
        f"""SELECT {COLUMNS} FROM factbus.facts
            WHERE space = %(space)s AND audience = %(audience)s AND (topic, slot) > (%(topic)s, %(slot)s)
              AND {_VISIBLE}
            ORDER BY topic, slot LIMIT %(limit)s""",
        audience=audience,
        topic=after[0],
        slot=after[1],
        limit=limit,
        now=now,
    )
    return decode(found)


async def page_of_space(space: Space, after: tuple[str, str], limit: int, now: datetime) -> list[Row]:
    """Every audience's facts, past a audience and topic."""
    found = await space.rows(
        f"""SELECT {COLUMNS} FROM factbus.facts
            WHERE space = %(space)s AND (audience, topic) > (%(audience)s, %(topic)s)
              AND own IS TRUE AND live IS TRUE AND {_UNEXPIRED}
            ORDER BY audience, topic LIMIT %(limit)s""",
        audience=after[0],
        topic=after[1],
        limit=limit,
        now=now,
    )
    return decode(found)


async def edges_from(
    space: Space, audiences: list[str], subjects: list[str], predicate: str, limit: int, now: datetime
) -> list[Row]:
    """`predicate` is a name's key, or empty for any."""
    found = await space.rows(
        f"""SELECT f.* FROM unnest(%(subjects)s::text[]) s, unnest(%(audiences)s::text[]) r, LATERAL (
                SELECT {COLUMNS} FROM factbus.facts
                WHERE space = %(space)s AND audience = r AND object IS NOT NULL AND {_VISIBLE}
                  AND topic >= s || %(predicate)s AND topic < s || %(predicate)s || '~' OFFSET 0) f
            LIMIT %(limit)s""",
        audiences=audiences,
        subjects=subjects,
        predicate=predicate,
        limit=limit,
        now=now,
    )
    return decode(found)


async def edges_to(
    space: Space, audiences: list[str], objects: list[str], predicate: str, limit: int, now: datetime
) -> list[Row]:
    found = await space.rows(
        f"""SELECT f.* FROM unnest(%(objects)s::text[]) o, unnest(%(audiences)s::text[]) r, LATERAL (
                SELECT {COLUMNS} FROM factbus.facts
                WHERE object = o AND space = %(space)s AND audience = r AND {_VISIBLE}
                  AND substr(topic, 25, 24) >= %(predicate)s AND substr(topic, 25, 24) < %(predicate)s || '~'
                ORDER BY substr(topic, 25, 24) OFFSET 0) f
            LIMIT %(limit)s""",
        audiences=audiences,
        objects=objects,
        predicate=predicate,
        limit=limit,
        now=now,
    )
    return decode(found)
