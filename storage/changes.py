"""The change log."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, LiteralString, NamedTuple

import msgspec

from memory.changes import Change, Route
from storage.database import Database, Space, Transaction
from storage.params import as_array, as_columns, as_json

PAGE = 1000
_decode_route = msgspec.json.Decoder(Route).decode


_INSERT: LiteralString = """
    INSERT INTO factbus.changes (space, seq, kind, recipients, erasure_keys, fact, route, body)
    SELECT %(space)s, seq, kind, string_to_array(recipients, ' '), string_to_array(erasure_keys, ' '), fact, route, body
    FROM unnest(%(seq)s::bigint[], %(kind)s::text[], %(recipients)s::text[], %(erasure_keys)s::text[],
                %(fact)s::text[], %(route)s::json[], %(body)s::json[])
        AS new (seq, kind, recipients, erasure_keys, fact, route, body)"""


class Span(NamedTuple):
    """The log holds the changes after `trimmed`, up to `seq`."""

    trimmed: int
    seq: int


async def append(transaction: Transaction, changes: list[Change]) -> None:
    await transaction.change(
        "UPDATE factbus.spaces SET seq = %(seq)s, written_at = greatest(written_at, now()) WHERE name = %(space)s",
        seq=changes[-1].route.seq,
    )
    await transaction.change(_INSERT, **_columns(changes))


async def rewrite(transaction: Transaction, changes: list[Change]) -> None:
    """Put these in place of the changes with their `seq`."""
    await transaction.rows(
        f"""{_INSERT} ON CONFLICT (space, seq) DO UPDATE
            SET kind = excluded.kind, recipients = excluded.recipients, erasure_keys = excluded.erasure_keys,
                fact = excluded.fact, route = excluded.route, body = excluded.body""",
        **_columns(changes),
    )


async def of_facts(space: Space, fact_ids: Collection[str]) -> list[Change]:
    """The changes that hold the words of these facts."""
    found = await space.rows(
        """WITH named AS MATERIALIZED (SELECT * FROM factbus.changes WHERE fact = ANY (%(ids)s::text[]))
           SELECT route::text, body::text FROM named WHERE space = %(space)s""",
        ids=as_array(fact_ids),
    )
    return decode(found)


async def span(space: Space) -> Span:
    [found] = await space.rows("SELECT trimmed, seq FROM factbus.spaces WHERE name = %(space)s")
    return Span(*found)


async def newest(database: Database, spaces: list[str] | None = None) -> dict[str, int]:
    """The `seq` of these spaces, or of all."""
    if spaces is None:
        return dict(await database.rows("SELECT name, seq FROM factbus.spaces"))
    query = "SELECT name, seq FROM factbus.spaces WHERE name = ANY (%(spaces)s)"
    return dict(await database.rows(query, spaces=spaces))


async def read(space: Space, after: int, until: int, recipients: list[str] | None = None) -> list[Change]:
    """The next page of changes, for these recipients or for all."""
    found = await space.rows(
        """SELECT route::text, body::text FROM factbus.changes
           WHERE space = %(space)s AND seq > %(after)s AND seq <= %(until)s
             AND (%(recipients)s::text[] IS NULL OR recipients && %(recipients)s::text[])
           ORDER BY seq LIMIT %(limit)s""",
        after=after,
        until=until,
        recipients=recipients,
        limit=PAGE,
    )
    return decode(found)


async def must_reload(space: Space, after: int, recipients: list[str]) -> bool:
    [(must,)] = await space.rows(
        """SELECT %(after)s NOT BETWEEN trimmed AND seq OR EXISTS (
               SELECT FROM factbus.changes
               WHERE space = %(space)s AND seq > %(after)s AND kind = 'reload' AND recipients && %(recipients)s::text[])
           FROM factbus.spaces WHERE name = %(space)s""",
        after=after,
        recipients=recipients,
    )
    return bool(must)


async def overdue(database: Database, before: datetime) -> list[str]:
    """The spaces whose oldest change is from before then."""
    found = await database.rows(
        """SELECT name FROM factbus.spaces s
           WHERE (SELECT at FROM factbus.changes WHERE space = s.name ORDER BY seq LIMIT 1) < %(before)s""",
        before=before,
    )
    return [name for (name,) in found]


async def trim(transaction: Transaction, before: datetime) -> None:
    """Drop a bounded run of the oldest changes."""
    await transaction.rows(
        """WITH oldest AS (SELECT seq, at FROM factbus.changes WHERE space = %(space)s ORDER BY seq LIMIT 10000),
           span AS (SELECT max(seq) AS until FROM oldest WHERE at < %(before)s),
           dropped AS (DELETE FROM factbus.changes WHERE space = %(space)s AND seq <= (SELECT until FROM span))
           UPDATE factbus.spaces SET trimmed = greatest(trimmed, until) FROM span WHERE name = %(space)s""",
        before=before,
    )


def decode(found: list[tuple[Any, ...]]) -> list[Change]:
    return [Change(_decode_route(route), msgspec.Raw(body)) for route, body in found]


def _columns(changes: list[Change]) -> dict[str, str]:
    rows = []
    for change in changes:
        route = change.route
        keys = " ".join(route.recipients), " ".join(route.erasure_keys)
        rows.append((route.seq, route.kind, *keys, route.fact, as_json(route), bytes(change.update).decode()))
    return as_columns("seq kind recipients erasure_keys fact route body", rows)
