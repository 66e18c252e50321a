"""Agents' inboxes."""

from collections.abc import Iterable
from typing import Any, LiteralString

import msgspec

from factbus.models import InboxMessage
from memory.records import InboxEntry
from runtime.pacing import politely
from runtime.pages import Page
from storage.database import Space, Transaction
from storage.params import as_columns, as_json

# `erasure_keys` is empty, or holds the sender's handle and then the chat.
_THEIRS: LiteralString = """space = %(space)s AND recipient = %(agent)s
    AND (%(chats)s::text[] IS NULL OR erasure_keys = '{}' OR erasure_keys[2] = ANY (%(chats)s::text[]))"""


async def add(transaction: Transaction, entries: Iterable[InboxEntry]) -> None:
    rows = [
        (
            one.recipient,
            one.message.id,
            one.message.at,
            one.message.read,
            " ".join(one.erasure_keys),
            as_json(one),
        )
        for one in entries
    ]
    await transaction.change(
        """INSERT INTO factbus.inbox
           SELECT %(space)s, recipient, id, at, read, string_to_array(erasure_keys, ' '), body
           FROM unnest(%(recipient)s::text[], %(id)s::text[], %(at)s::timestamptz[], %(read)s::boolean[],
                       %(erasure_keys)s::text[], %(body)s::json[]) AS new (recipient, id, at, read, erasure_keys, body)
           ON CONFLICT DO NOTHING""",
        **as_columns("recipient id at read erasure_keys body", rows),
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
) -> Page[InboxMessage]:
    """The oldest unread messages and, while there is room, the newest read ones. Oldest first."""
    found, more = await space.page(
        f"""(SELECT body::text, read FROM factbus.inbox WHERE {_THEIRS} AND NOT read
             ORDER BY at LIMIT %(limit)s)
            UNION ALL
            (SELECT body::text, read FROM factbus.inbox WHERE {_THEIRS} AND read AND NOT %(unread_only)s
             ORDER BY at DESC LIMIT %(limit)s)""",
        limit,
        agent=agent,
        chats=chats,
        unread_only=unread_only,
    )
    messages = [decode(row).message async for row in politely(found)]
    return Page(sorted(messages, key=lambda message: message.at), more)


def decode(row: tuple[Any, ...]) -> InboxEntry:
    entry = msgspec.json.decode(row[0], type=InboxEntry)
    entry.message.read = row[1]
    return entry
