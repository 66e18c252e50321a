"""What a request to forget has hidden. No read shows it; an admin can only restore it."""

import msgspec

from memory.records import Hidden
from storage.database import Transaction
from storage.params import as_json


async def add(transaction: Transaction, request: str, hidden: Hidden, erasure_keys: list[str]) -> None:
    await transaction.rows(
        """INSERT INTO factbus.hidden VALUES (%(space)s, %(request)s, %(erasure_keys)s::text[], %(body)s::json)
           ON CONFLICT (space, request) DO UPDATE SET erasure_keys = excluded.erasure_keys, body = excluded.body""",
        request=request,
        erasure_keys=erasure_keys,
        body=as_json(hidden),
    )


async def take(transaction: Transaction, request: str) -> Hidden | None:
    found = await transaction.rows(
        "DELETE FROM factbus.hidden WHERE space = %(space)s AND request = %(request)s RETURNING body::text",
        request=request,
    )
    return msgspec.json.decode(found[0][0], type=Hidden) if found else None
