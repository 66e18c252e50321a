"""The readings of facts and turns (see `retrieval/readings.py`), and how far each space has been read."""

from collections.abc import Collection
from typing import LiteralString, NamedTuple

import msgspec

from memory.messages import StoredMessage
from memory.views import Row
from storage import jumps
from storage.database import Database, Space, Transaction
from storage.params import as_array
from storage.rows import COLUMNS, decode

_INDEXED: LiteralString = "CASE embedder WHEN %(embedder)s THEN indexed ELSE 0 END"


_UNREAD: LiteralString = """(SELECT embedder FROM factbus.vectors
    WHERE space = %(space)s AND slot = {id} AND labels IS NOT NULL)
    IS DISTINCT FROM %(embedder)s"""

Encoded = tuple[str, int, bytes, bytes]
"""A fact's slot or a turn's receipt, the `seq` at which it was read, and its vectors and labels."""


class Behind(NamedTuple):
    """A space that lacks vectors: its last `embedder` has come to `indexed`, of `seq`."""

    space: str
    embedder: str | None
    indexed: int
    seq: int
    start: str  # of Postgres


async def behind(database: Database, embedder: str) -> list[Behind]:
    found = await database.rows(
        f"SELECT name, embedder, indexed, seq, {jumps.THIS_START} FROM factbus.spaces WHERE {_INDEXED} < seq",
        embedder=embedder,
    )
    return [Behind(*row) for row in found]


async def count_waiting(space: Space, embedder: str) -> int:
    """The facts that this embedder has yet to come to."""
    [(count,)] = await space.rows(
        f"""SELECT count(*) FROM factbus.facts WHERE space = %(space)s AND own AND live
              AND seq > (SELECT {_INDEXED} FROM factbus.spaces WHERE name = %(space)s)""",
        embedder=embedder,
    )
    return int(count)


async def change_embedder(transaction: Transaction, embedder: str) -> None:
    """New facts get this embedder's vectors from now on, and a backfill is queued for the older ones."""
    await transaction.rows(
        """WITH changed AS (
               UPDATE factbus.spaces SET embedder = %(embedder)s, indexed = seq
               WHERE name = %(space)s AND embedder <> %(embedder)s RETURNING name)
           INSERT INTO factbus.backfills (space, name, total)
           SELECT name, 'embed', (SELECT count(*) FROM factbus.facts WHERE space = %(space)s AND own AND live)
           FROM changed
           ON CONFLICT (space, name) DO UPDATE SET position = DEFAULT, done = DEFAULT, total = excluded.total""",
        embedder=embedder,
    )


async def progress(space: Space, embedder: str) -> tuple[int, int]:
    """How far this embedder has come, and how far there is to go."""
    [(indexed, seq)] = await space.rows(
        f"SELECT {_INDEXED}, seq FROM factbus.spaces WHERE name = %(space)s",
        embedder=embedder,
    )
    return indexed, seq


async def lacking(space: Space, embedder: str, after: int, until: int, limit: int) -> list[Row]:
    """The next facts that have no reading."""
    found = await space.rows(
        f"""SELECT {COLUMNS} FROM factbus.facts f
            WHERE space = %(space)s AND own AND live AND seq > %(after)s AND seq <= %(until)s
              AND {_UNREAD.format(id="f.slot")}
            ORDER BY seq LIMIT %(limit)s""",
        limit=limit,
        embedder=embedder,
        after=after,
        until=until,
    )
    return decode(found)


async def lacking_turns(
    space: Space, embedder: str, after: int, until: int, limit: int
) -> list[tuple[int, StoredMessage]]:
    """The next turns that have no reading, each with its `seq`. Small talk needs none."""
    found = await space.rows(
        f"""SELECT seq, body::text FROM factbus.messages m
            WHERE space = %(space)s AND keywords IS NOT NULL AND seq > %(after)s AND seq <= %(until)s
              AND (status <> 'noise' OR body->>'reason' = 'question') AND {_UNREAD.format(id="m.id")}
            ORDER BY seq LIMIT %(limit)s""",
        embedder=embedder,
        after=after,
        until=until,
        limit=limit,
    )
    return [(seq, msgspec.json.decode(body, type=StoredMessage)) for seq, body in found]


async def save(transaction: Transaction, embedder: str, encoded: list[Encoded], indexed: int) -> set[str]:
    """Returns the ids that were saved. What has changed since its `seq` gets no reading of its old words."""
    saved = await transaction.rows(
        f"""WITH mark AS (
               UPDATE factbus.spaces SET embedder = %(embedder)s, indexed = greatest(%(indexed)s, {_INDEXED}),
                   vector_saves = vector_saves + 1
               WHERE name = %(space)s)
           INSERT INTO factbus.vectors (space, slot, embedder, vector, labels)
           SELECT %(space)s, id, %(embedder)s, vector, labels
           FROM unnest(%(ids)b::text[], %(seqs)b::bigint[], %(vectors)b::bytea[], %(labels)b::bytea[])
               AS v (id, seq, vector, labels)
           WHERE EXISTS (SELECT FROM factbus.facts
                         WHERE space = %(space)s AND own AND live AND seq = v.seq AND slot = v.id OFFSET 0)
              OR EXISTS (SELECT FROM factbus.messages
                         WHERE space = %(space)s AND id = v.id AND seq = v.seq AND speaker IS NOT NULL OFFSET 0)
           ON CONFLICT (space, slot) DO UPDATE
           SET embedder = excluded.embedder, vector = excluded.vector, labels = excluded.labels
           -- Readings that a crash loses are made again, since the mark is lost with them.
           RETURNING slot, set_config('synchronous_commit', 'off', true)""",
        embedder=embedder,
        indexed=indexed,
        **{
            name: [row[place] for row in encoded]
            for place, name in enumerate(("ids", "seqs", "vectors", "labels"))
        },
    )
    return {id for id, _ in saved}


async def load(space: Space, embedder: str, ids: Collection[str]) -> list[tuple[str, bytes, bytes | None]]:
    """The id, vectors and labels of each of these facts' slots and turns' receipts that has them."""
    return await space.rows(
        """SELECT slot, vector, labels FROM factbus.vectors
           WHERE space = %(space)s AND slot = ANY (%(ids)s::text[]) AND embedder = %(embedder)s""",
        embedder=embedder,
        ids=as_array(ids),
    )


async def remove(transaction: Transaction, receipts: Collection[str]) -> None:
    if receipts:
        await transaction.rows(
            "DELETE FROM factbus.vectors WHERE space = %(space)s AND slot = ANY (%(ids)s::text[])",
            ids=as_array(receipts),
        )
