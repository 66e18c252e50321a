"""Vectors, and how far each space has been embedded."""

from collections.abc import Collection
from typing import LiteralString, NamedTuple

from memory.views import Row
from storage import jumps
from storage.database import Database, Space, Transaction
from storage.params import as_array
from storage.rows import COLUMNS, decode

_INDEXED: LiteralString = "CASE embedder WHEN %(embedder)s THEN indexed ELSE 0 END"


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
    found = await space.rows(
        f"""SELECT {COLUMNS} FROM factbus.facts f
            WHERE space = %(space)s AND own AND live AND seq > %(after)s AND seq <= %(until)s
              AND (SELECT embedder FROM factbus.vectors WHERE space = %(space)s AND slot = f.slot)
                  IS DISTINCT FROM %(embedder)s
            ORDER BY seq LIMIT %(limit)s""",
        embedder=embedder,
        after=after,
        until=until,
        limit=limit,
    )
    return decode(found)


async def save(transaction: Transaction, embedder: str, vectors: dict[int, bytes], indexed: int) -> None:
    """`vectors` are keyed by their fact's `seq`, so one that changed meanwhile gets none from its old text."""
    await transaction.rows(
        # Vectors lost in a crash are made again, since the mark is lost with them.
        f"""WITH mark AS (
               UPDATE factbus.spaces SET embedder = %(embedder)s, indexed = greatest(%(indexed)s, {_INDEXED}),
                   vector_saves = vector_saves + 1
               WHERE name = %(space)s),
           saved AS (
               INSERT INTO factbus.vectors
               SELECT %(space)s, f.slot, %(embedder)s, v.vector
               FROM unnest(%(seqs)b::bigint[], %(vectors)b::bytea[]) v (seq, vector), LATERAL (
                   SELECT slot FROM factbus.facts
                   WHERE space = %(space)s AND own AND live AND seq = v.seq ORDER BY seq LIMIT 1) f
               ON CONFLICT (space, slot) DO UPDATE SET embedder = excluded.embedder, vector = excluded.vector)
           SELECT set_config('synchronous_commit', 'off', true)""",
        embedder=embedder,
        indexed=indexed,
        seqs=list(vectors),
        vectors=list(vectors.values()),
    )


async def load(space: Space, embedder: str, slot_ids: Collection[str]) -> dict[str, bytes]:
    found = await space.rows(
        """SELECT slot, vector FROM factbus.vectors
           WHERE space = %(space)s AND slot = ANY (%(slots)s::text[])
             AND embedder = %(embedder)s""",
        embedder=embedder,
        slots=as_array(slot_ids),
    )
    return dict(found)


async def remove(transaction: Transaction, receipts: Collection[str]) -> None:
    if receipts:
        await transaction.rows(
            "DELETE FROM factbus.vectors WHERE space = %(space)s AND slot = ANY (%(ids)s::text[])",
            ids=as_array(receipts),
        )
