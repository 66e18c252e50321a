"""The change log."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, LiteralString, NamedTuple

import msgspec

from memory.changes import Change, Route
from runtime.pages import PAGE_BYTES
from storage import jumps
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

# Otherwise the log was trimmed past that `seq`, or a restore has undone it.
_HOLDS_AFTER: LiteralString = """(%(after)s = trimmed OR EXISTS (
    SELECT FROM factbus.changes WHERE space = %(space)s AND seq = %(after)s))"""


class Stretch(NamedTuple):
    """The changes that were asked for, up to the `seq` that was `reached`."""

    changes: list[Change]
    reached: int
    more: bool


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


async def count(space: Space) -> int:
    """Of all the changes that the space has had."""
    [(found,)] = await space.rows("SELECT seq - skipped FROM factbus.spaces WHERE name = %(space)s")
    return int(found)


async def newest(database: Database, spaces: list[str] | None = None) -> dict[str, int]:
    """The `seq` of these spaces, or of all."""
    if spaces is None:
        return dict(await database.rows("SELECT name, seq FROM factbus.spaces"))
    return (await newest_and_start(database, spaces))[0]


async def newest_and_start(database: Database, spaces: list[str]) -> tuple[dict[str, int], str]:
    """The same, and which start of Postgres says so."""
    [(seqs, start)] = await database.rows(
        f"SELECT json_object_agg(name, seq), {jumps.THIS_START} FROM factbus.spaces WHERE name = ANY (%(spaces)s)",
        spaces=spaces,
    )
    return seqs or {}, start


async def read(
    space: Space, after: int, recipients: list[str] | None = None, size: int = PAGE_BYTES
) -> Stretch | None:
    """The next page of changes, for these recipients or for all. None if the log does not hold `after`."""
    found, more = await space.page(
        f"""SELECT s.seq, c.route::text, c.body::text FROM factbus.spaces s LEFT JOIN LATERAL (
                SELECT route, body FROM factbus.changes
                WHERE space = s.name COLLATE "C" AND seq > %(after)s
                  AND (%(recipients)s::text[] IS NULL OR recipients && %(recipients)s::text[])
                ORDER BY seq LIMIT %(limit)s) c ON true
            WHERE s.name = %(space)s AND {_HOLDS_AFTER}""",
        PAGE,
        size,
        after=after,
        recipients=recipients,
    )
    if not found:
        return None
    page = decode([row[1:] for row in found if row[1]])
    return Stretch(page, page[-1].route.seq if more else found[0][0], more)


async def resume_point(space: Space, seq: int, most: int) -> int:
    """The last `seq` up to this one that the log holds, but no more than `most` changes from its end."""
    [(found,)] = await space.rows(
        """SELECT greatest(
               trimmed,
               (SELECT max(seq) FROM factbus.changes WHERE space = %(space)s AND seq <= %(seq)s),
               (SELECT seq FROM factbus.changes WHERE space = %(space)s AND seq > %(seq)s
                ORDER BY seq DESC OFFSET %(most)s LIMIT 1))
           FROM factbus.spaces WHERE name = %(space)s""",
        seq=seq,
        most=most,
    )
    return int(found)


async def must_reload(space: Space, after: int, recipients: list[str]) -> bool:
    found = await space.rows(
        f"""SELECT 1 FROM factbus.spaces WHERE name = %(space)s AND {_HOLDS_AFTER} AND NOT EXISTS (
                SELECT FROM factbus.changes
                WHERE space = %(space)s AND seq > %(after)s AND kind = 'reload'
                  AND recipients && %(recipients)s::text[])""",
        after=after,
        recipients=recipients,
    )
    return not found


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
