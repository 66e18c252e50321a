"""Agents' inboxes."""

from collections.abc import Iterable
from typing import Any, LiteralString

import msgspec

from factbus.models import InboxMessage
from memory.records import Letter
from storage.database import Space, Transaction
from storage.params import as_columns, as_json

# `about` is empty, or holds the sender's handle and then the chat.
_THEIRS: LiteralString = """space = %(space)s AND recipient = %(agent)s
    AND (%(chats)s::text[] IS NULL OR about = '{}' OR about[2] = ANY (%(chats)s::text[]))"""


async def add(transaction: Transaction, letters: Iterable[Letter]) -> None:
    rows = [
        (one.recipient, one.message.id, one.message.at, one.message.read, " ".join(one.about), as_json(one))
        for one in letters
    ]
    await transaction.change(
        """INSERT INTO factbus.inbox
           SELECT %(space)s, recipient, id, at, read, string_to_array(about, ' '), body
           FROM unnest(%(recipient)s::text[], %(id)s::text[], %(at)s::timestamptz[], %(read)s::boolean[],
                       %(about)s::text[], %(body)s::json[]) AS new (recipient, id, at, read, about, body)
           ON CONFLICT DO NOTHING""",
        **as_columns("recipient id at read about body", rows),
    )


async def mark_read(space: Space, agent: str, chats: list[str] | None, ids: list[str]) -> None:
    await space.rows(
        f"UPDATE factbus.inbox SET read = true WHERE {_THEIRS} AND id = ANY (%(ids)s)",
        agent=agent,
        chats=chats,
        ids=ids,
    )


async def read(
    space: Space, agent: str, chats: list[str] | None, unread_only: bool, limit: int
) -> list[InboxMessage]:
    """The oldest unread messages and, while there is room, the newest read ones."""
    found = await space.rows(
        f"""SELECT body::text, read FROM (
               (SELECT * FROM factbus.inbox WHERE {_THEIRS} AND NOT read
                ORDER BY at LIMIT %(limit)s)
               UNION ALL
               (SELECT * FROM factbus.inbox WHERE {_THEIRS} AND read
                AND NOT %(unread_only)s ORDER BY at DESC LIMIT %(limit)s)
               LIMIT %(limit)s) m
           ORDER BY at""",
        agent=agent,
        chats=chats,
        unread_only=unread_only,
        limit=limit,
    )
    return [decode(row).message for row in found]


def decode(row: tuple[Any, ...]) -> Letter:
    letter = msgspec.json.decode(row[0], type=Letter)
    letter.message.read = row[1]
    return letter
