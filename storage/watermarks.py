"""Watermarks: what keeps erased and forgotten things from coming back."""

from collections.abc import Collection, Mapping
from datetime import datetime

from storage.database import Space, Transaction
from storage.params import as_array, as_json


async def load(space: Space, keys: Collection[str]) -> dict[str, datetime]:
    if isinstance(space, Transaction) and not space.watermarked:
        return {}
    found = await space.rows(
        """SELECT key, at FROM factbus.watermarks
           WHERE space = %(space)s AND key = ANY (%(keys)s::text[])""",
        keys=as_array(keys),
    )
    return dict(found)


async def raise_to(transaction: Transaction, marks: Mapping[str, datetime]) -> None:
    if not marks:
        return
    transaction.watermarked = True
    await transaction.rows(
        """WITH flag AS (UPDATE factbus.spaces SET watermarked = true WHERE name = %(space)s AND NOT watermarked)
           INSERT INTO factbus.watermarks AS w
           SELECT %(space)s, key, value::timestamptz FROM json_each_text(%(marks)s::json)
           ON CONFLICT (space, key) DO UPDATE SET at = greatest(w.at, excluded.at)""",
        marks=as_json(marks),
    )
