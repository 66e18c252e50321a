"""Messages and their receipts."""

from collections.abc import Collection, Iterable
from typing import TypeVar

import msgspec

from memory.audiences import place_keys
from memory.messages import StoredMessage
from storage.database import Space, Transaction
from storage.params import as_array, as_columns, as_json

T = TypeVar("T")


async def load(space: Space, ids: Collection[str], shape: type[T]) -> dict[str, T]:
    """`shape` is `StoredMessage`, or `Receipt` for that part of it."""
    found = await space.rows(
        """SELECT id, body::text FROM factbus.messages
           WHERE space = %(space)s AND id = ANY (%(ids)s::text[])""",
        ids=as_array(ids),
    )
    return {receipt: msgspec.json.decode(body, type=shape) for receipt, body in found}


async def save(transaction: Transaction, messages: Iterable[StoredMessage]) -> None:
    rows = [
        (one.id, *place_keys(one.message.place if one.message else None), one.status, as_json(one))
        for one in messages
    ]
    await transaction.change(
        """INSERT INTO factbus.messages
           SELECT %(space)s, * FROM unnest(
               %(id)s::text[], %(speaker)s::text[], %(chat)s::text[], %(status)s::text[], %(body)s::json[])
           ON CONFLICT (space, id) DO UPDATE
           SET speaker = excluded.speaker, chat = excluded.chat, status = excluded.status, body = excluded.body""",
        **as_columns("id speaker chat status body", rows),
    )


async def failed(space: Space, after: str, limit: int) -> list[StoredMessage]:
    found = await space.rows(
        """SELECT body::text FROM factbus.messages
           WHERE space = %(space)s AND status = 'failed' AND id > %(after)s ORDER BY id LIMIT %(limit)s""",
        after=after,
        limit=limit,
    )
    return [msgspec.json.decode(body, type=StoredMessage) for (body,) in found]


async def count_failed(space: Space) -> int:
    [(count,)] = await space.rows(
        "SELECT count(*) FROM factbus.messages WHERE space = %(space)s AND status = 'failed'"
    )
    return int(count)
