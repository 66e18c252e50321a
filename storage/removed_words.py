"""The hashed keywords of removed statements."""

from collections.abc import Collection, Iterable
from datetime import datetime

from memory.audiences import digest
from memory.echoes import RemovedWords
from storage.database import Space, Transaction
from storage.params import as_array, as_json


async def add(transaction: Transaction, removed: Iterable[RemovedWords], erasure_keys: list[str]) -> None:
    # The same words removed again only widen the time, so a key that is forgotten all day adds one row.
    by_id = {(one.home, _id(one)): one for one in sorted(removed, key=lambda one: one.said_at, reverse=True)}
    transaction.watermarked = True
    await transaction.rows(
        """WITH flag AS (UPDATE factbus.spaces SET watermarked = true WHERE name = %(space)s AND NOT watermarked)
           INSERT INTO factbus.removed_words AS w
           SELECT %(space)s, *, %(erasure_keys)s::text[] FROM json_to_recordset(%(rows)s::json) AS new (
               home text, id text, keywords integer[], needed integer, forgotten boolean,
               said_at timestamptz, removed_at timestamptz)
           ON CONFLICT (space, home, id) DO UPDATE
           SET said_at = least(w.said_at, excluded.said_at), removed_at = excluded.removed_at""",
        rows=as_json([one._asdict() | {"id": key[1]} for key, one in by_id.items()]),
        erasure_keys=erasure_keys,
    )


async def since(space: Space, homes: Collection[str], removed_at: datetime) -> list[RemovedWords]:
    found = await space.rows(
        """SELECT home, keywords, needed, forgotten, said_at, removed_at FROM factbus.removed_words
           WHERE space = %(space)s AND home = ANY (%(homes)s::text[]) AND removed_at >= %(removed_at)s""",
        homes=as_array(homes),
        removed_at=removed_at,
    )
    return [RemovedWords(*row) for row in found]


def _id(statement: RemovedWords) -> str:
    moment = statement.said_at if statement.said_at == statement.removed_at else None
    return digest(*map(str, (*statement.keywords, statement.needed, statement.forgotten, moment)))


async def remove(
    transaction: Transaction, start: datetime, end: datetime, said: Collection[datetime]
) -> None:
    """Take back what was recorded, between those times, of statements that were made at the times in `said`."""
    await transaction.rows(
        """DELETE FROM factbus.removed_words
           WHERE space = %(space)s AND said_at = ANY (%(said)s::timestamptz[])
             AND (removed_at BETWEEN %(start)s AND %(end)s OR removed_at = said_at)""",
        start=start,
        end=end,
        said=list(said),
    )
