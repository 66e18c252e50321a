"""Messages and their receipts."""

from collections.abc import Collection, Iterable
from typing import TypeVar

import msgspec

from memory.audiences import chat_key, handle_key
from memory.messages import Settled
from storage.database import Space, Transaction, as_array, as_json

T = TypeVar("T")


async def load(space: Space, ids: Collection[str], shape: type[T]) -> dict[str, T]:
    """`shape` is `Settled`, or `Receipt` for that part of it."""
    found = await space.rows(
        """SELECT id, body::text FROM factbus.messages
           WHERE space = %(space)s AND id = ANY (%(ids)s::text[])""",
        ids=as_array(ids),
    )
    return {receipt: msgspec.json.decode(body, type=shape) for receipt, body in found}


async def save(transaction: Transaction, messages: Iterable[Settled]) -> None:
    rows = []
    for settled in messages:
        place = settled.message and settled.message.place
        keys = {"speaker": handle_key(place.handle), "chat": chat_key(place)} if place else {}
        rows.append({"id": settled.id, "status": settled.status, "body": settled, **keys})
    await transaction.rows(
        """INSERT INTO factbus.messages
           SELECT %(space)s, * FROM json_to_recordset(%(rows)s::json)
               AS (id text, speaker text, chat text, status text, body json)
           ON CONFLICT (space, id) DO UPDATE
           SET speaker = excluded.speaker, chat = excluded.chat, status = excluded.status, body = excluded.body""",
        rows=as_json(rows),
    )


async def failed(space: Space, after: str, limit: int) -> list[Settled]:
    found = await space.rows(
        """SELECT body::text FROM factbus.messages
           WHERE space = %(space)s AND status = 'failed' AND id > %(after)s ORDER BY id LIMIT %(limit)s""",
        after=after,
        limit=limit,
    )
    return [msgspec.json.decode(body, type=Settled) for (body,) in found]


async def count_failed(space: Space) -> int:
    [(count,)] = await space.rows(
        "SELECT count(*) FROM factbus.messages WHERE space = %(space)s AND status = 'failed'"
    )
    return int(count)
