"""The replies to commands."""

from collections.abc import Collection, Iterable
from datetime import datetime

import msgspec

from memory.records import Reply
from storage.database import Database, Space, Transaction
from storage.params import as_array, as_columns, as_json

_decode = msgspec.json.Decoder(Reply).decode


async def load(space: Space, keys: Collection[str]) -> dict[str, Reply]:
    found = await space.rows(
        """SELECT key, body::text FROM factbus.replies
           WHERE space = %(space)s AND key = ANY (%(keys)s::text[])""",
        keys=as_array(keys),
    )
    return {key: _decode(body) for key, body in found}


async def add(transaction: Transaction, replies: Iterable[Reply]) -> None:
    await transaction.change(
        """INSERT INTO factbus.replies
           SELECT %(space)s, key, now(), string_to_array(erasure_keys, ' '), body
           FROM unnest(%(key)s::text[], %(erasure_keys)s::text[], %(body)s::json[]) AS new (key, erasure_keys, body)""",
        **as_columns(
            "key erasure_keys body", [(one.key, " ".join(one.erasure_keys), as_json(one)) for one in replies]
        ),
    )


async def trim(database: Database, before: datetime) -> int:
    """Drop a bounded number of old replies, and count them."""
    dropped = await database.rows(
        """DELETE FROM factbus.replies WHERE ctid = ANY (ARRAY(
               SELECT ctid FROM factbus.replies WHERE at < %(before)s ORDER BY at LIMIT 10000)) RETURNING 1""",
        before=before,
    )
    return len(dropped)
