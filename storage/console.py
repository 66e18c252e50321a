"""Reads across every audience of a space. Only admins may be given what these return."""

from datetime import datetime
from typing import LiteralString

import msgspec

from factbus.models import Audience, Tier
from memory.claims import Claim
from memory.views import Row
from runtime.pages import Page
from storage.database import Space
from storage.rows import COLUMNS, decode, decode_page

_UNEXPIRED: LiteralString = "(expires_at IS NULL OR expires_at > %(now)s)"
# `IS TRUE` keeps the planner off the index by `seq`, which would walk every fact.
_EDGES: LiteralString = f"""
    SELECT {COLUMNS} FROM factbus.facts
    WHERE space = %(space)s AND object IS NOT NULL AND own IS TRUE AND {_UNEXPIRED}"""


async def stretch(space: Space, before: int, size: int) -> int | None:
    """The `seq` that lies `size` facts back from `before`, or None if the facts end sooner."""
    found = await space.rows(
        """SELECT seq FROM factbus.facts WHERE space = %(space)s AND own AND live AND seq < %(before)s
           ORDER BY seq DESC OFFSET %(skip)s LIMIT 1""",
        before=before,
        skip=size - 1,
    )
    return found[0][0] if found else None


async def matching(
    space: Space,
    seqs: range,
    words: list[str],
    tier: Tier | None,
    audience: Audience | None,
    limit: int,
    now: datetime,
) -> Page[Row]:
    """The facts last changed within `seqs` that hold all the words, newest change first."""
    # Parsing a row's JSON is the cost, so the inner query first drops the rows whose raw text rules them out.
    raw = [msgspec.json.encode(word).decode()[1:-1] for word in words]
    raw += [f'"{name}"' for name in (tier, audience) if name]
    found = await space.page(
        f"""SELECT {COLUMNS} FROM (
                SELECT * FROM factbus.facts
                WHERE space = %(space)s AND own AND live AND seq >= %(start)s AND seq < %(stop)s
                  AND {_UNEXPIRED} AND lower(state::text) LIKE ALL (ARRAY(SELECT lower(unnest(%(raw)s::text[]))))
                ORDER BY seq DESC OFFSET 0) f
            WHERE EXISTS (
                SELECT FROM json_to_record(state->'fact') AS fact (
                    text text, category text, key text, value text, handles text[], "group" text,
                    source text, written_by text, tier text, audience text)
                WHERE tier = coalesce(%(tier)s, tier) AND audience = coalesce(%(audience)s, audience)
                  AND lower(concat_ws(
                          ' ', text, category, key, value, array_to_string(handles, ' '), "group", source, written_by))
                      LIKE ALL (ARRAY(SELECT lower(unnest(%(words)s::text[])))))
            ORDER BY seq DESC LIMIT %(limit)s""",
        limit,
        start=seqs.start,
        stop=seqs.stop,
        raw=[_containing(word) for word in raw],
        words=[_containing(word) for word in words],
        tier=tier,
        audience=audience,
        now=now,
    )
    return await decode_page(found)


async def by_id(space: Space, fact_id: str, now: datetime) -> Row | None:
    found = await space.rows(
        f"""WITH named AS MATERIALIZED (SELECT * FROM factbus.facts WHERE id = %(id)s)
            SELECT {COLUMNS} FROM named WHERE space = %(space)s AND own AND live AND {_UNEXPIRED}""",
        id=fact_id,
        now=now,
    )
    return decode(found)[0] if found else None


async def newest_claims(space: Space, homes: list[str], topic: str, limit: int) -> Page[Claim]:
    """The end of a slot's claims, in the fold's order but newest first."""
    found, more = await space.page(
        """SELECT c.body::text FROM unnest(%(homes)s::text[]) h, LATERAL (
               SELECT id, body FROM factbus.claims
               WHERE space = %(space)s AND home = h AND topic = %(topic)s OFFSET 0) c,
               json_to_record(c.body) AS said (at timestamptz, rank text)
           ORDER BY at DESC, coalesce(rank, '') COLLATE "C" DESC, id DESC LIMIT %(limit)s""",
        limit,
        homes=homes,
        topic=topic,
    )
    return Page([msgspec.json.decode(body, type=Claim) for (body,) in found], more)


async def edges(space: Space, limit: int, now: datetime) -> Page[Row]:
    """The fleet's come first."""
    return await decode_page(
        await space.page(f"{_EDGES} ORDER BY audience, topic LIMIT %(limit)s", limit, now=now)
    )


async def edges_from(space: Space, subject: str, audience: str, limit: int, now: datetime) -> Page[Row]:
    """`audience` is empty for any."""
    found = await space.page(
        f"""{_EDGES} AND audience >= %(audience)s AND audience < %(audience)s || '~'
              AND topic >= %(subject)s AND topic < %(subject)s || '~'
            ORDER BY audience, topic LIMIT %(limit)s""",
        limit,
        subject=subject,
        audience=audience,
        now=now,
    )
    return await decode_page(found)


async def edges_to(space: Space, target: str, limit: int, now: datetime) -> Page[Row]:
    found = await space.page(
        f"{_EDGES} AND object = %(target)s ORDER BY audience, substr(topic, 25, 24) LIMIT %(limit)s",
        limit,
        target=target,
        now=now,
    )
    return await decode_page(found)


def _containing(word: str) -> str:
    return "%" + word.replace("\\", "\\\\").replace("%", r"\%").replace("_", r"\_") + "%"
