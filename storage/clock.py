"""What is stored with a time that has not come yet."""

from datetime import datetime

import msgspec

from memory.claims import Claim
from memory.messages import StoredMessage
from storage.database import Transaction


async def last_past_time(transaction: Transaction, now: datetime) -> datetime | None:
    [(at,)] = await transaction.rows(
        """SELECT max(at) FROM (
               SELECT (body->>'at')::timestamptz FROM factbus.claims WHERE space = %(space)s UNION ALL
               SELECT at FROM factbus.messages WHERE space = %(space)s UNION ALL
               SELECT at FROM factbus.watermarks WHERE space = %(space)s) times (at)
           WHERE at <= %(now)s""",
        now=now,
    )
    return at if isinstance(at, datetime) else None


async def future_claims(transaction: Transaction, now: datetime) -> list[Claim]:
    found = await transaction.rows(
        "SELECT body::text FROM factbus.claims WHERE space = %(space)s AND (body->>'at')::timestamptz > %(now)s",
        now=now,
    )
    return [msgspec.json.decode(body, type=Claim) for (body,) in found]


async def future_messages(transaction: Transaction, now: datetime) -> list[StoredMessage]:
    found = await transaction.rows(
        """SELECT body::text FROM factbus.messages
           WHERE space = %(space)s AND greatest(at, (body->'message'->>'edited_at')::timestamptz) > %(now)s""",
        now=now,
    )
    return [msgspec.json.decode(body, type=StoredMessage) for (body,) in found]


async def set_back(transaction: Transaction, now: datetime, to: datetime) -> None:
    """Give every other future time in the space this one."""
    await transaction.rows(
        """WITH marks AS (UPDATE factbus.watermarks SET at = %(to)s WHERE space = %(space)s AND at > %(now)s),
           words AS (
               UPDATE factbus.removed_words SET removed_at = %(to)s, said_at = least(said_at, %(to)s)
               WHERE space = %(space)s AND removed_at > %(now)s),
           zones AS (UPDATE factbus.zones SET at = %(to)s WHERE space = %(space)s AND at > %(now)s)
           UPDATE factbus.spaces SET written_at = now() WHERE name = %(space)s""",
        now=now,
        to=to,
    )
