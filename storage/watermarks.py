"""Watermarks: what keeps erased and forgotten things from coming back."""

from collections.abc import Collection, Mapping
from datetime import datetime

from storage.database import Space, Transaction, as_array, as_json


async def load(space: Space, keys: Collection[str]) -> dict[str, datetime]:
    found = await space.rows(
        """SELECT key, at FROM factbus.watermarks
           WHERE space = %(space)s AND key = ANY (%(keys)s::text[])""",
        keys=as_array(keys),
    )
    return dict(found)


async def exist(space: Space) -> bool:
    return bool(await space.rows("SELECT 1 FROM factbus.watermarks WHERE space = %(space)s LIMIT 1"))


async def raise_to(transaction: Transaction, marks: Mapping[str, datetime]) -> None:
    await transaction.rows(
        """INSERT INTO factbus.watermarks AS w
           SELECT %(space)s, key, value::timestamptz FROM json_each_text(%(marks)s::json)
           ON CONFLICT (space, key) DO UPDATE SET at = greatest(w.at, excluded.at)""",
        marks=as_json(marks),
    )
