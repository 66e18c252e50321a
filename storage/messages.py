"""Messages and their receipts."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import aclosing
from datetime import datetime
from typing import LiteralString, TypeVar

import msgspec

from memory.audiences import FLEET, place_keys
from memory.messages import StoredMessage
from runtime.pages import Page
from storage.database import Space, Transaction
from storage.params import as_array, as_columns, as_json

T = TypeVar("T")

_decode = msgspec.json.Decoder(StoredMessage).decode


async def load(space: Space, ids: Collection[str], shape: type[T]) -> dict[str, T]:
    """`shape` is `StoredMessage`, or `Receipt` for that part of it."""
    runs = space.runs(
        """SELECT id, body::text FROM factbus.messages
           WHERE space = %(space)s AND id = ANY (%(ids)s::text[])""",
        ids=as_array(ids),
    )
    async with aclosing(runs):
        return {receipt: msgspec.json.decode(body, type=shape) async for run in runs for receipt, body in run}


async def load_with_future(
    space: Space, ids: Collection[str], since: datetime
) -> tuple[dict[str, StoredMessage], list[StoredMessage]]:
    """These messages, and in the same trip those that have lately come with a future time."""
    found = await space.rows(
        """SELECT false, body::text FROM factbus.messages WHERE space = %(space)s AND id = ANY (%(ids)s::text[])
           UNION ALL
           (SELECT true, body::text FROM factbus.messages
            WHERE space = %(space)s AND future_at IS NOT NULL AND at > %(since)s
              AND future_at > now() - interval '1 minute'
            ORDER BY at DESC LIMIT 200)""",
        ids=as_array(ids),
        since=since,
    )
    decoded = [(future, _decode(body)) for future, body in found]
    return {one.id: one for future, one in decoded if not future}, [one for future, one in decoded if future]


async def save(
    transaction: Transaction, messages: Iterable[StoredMessage], seq: int, keywords: Mapping[str, list[int]]
) -> None:
    """`keywords` are those of the messages that are only turns, by receipt."""
    rows = []
    for one in messages:
        said = one.message
        turn = (said.at, one.future_at, said.role == "assistant") if said else (None, None, False)
        hashed = as_array(keywords[one.id]) if one.id in keywords else None
        rows.append(
            (one.id, *place_keys(said.place if said else None), one.status, as_json(one), *turn, hashed)
        )
    await transaction.change(
        """INSERT INTO factbus.messages (
               space, seq, id, speaker, chat, status, body, at, future_at, assistant, keywords)
           SELECT %(space)s, %(seq)s, id, speaker, chat, status, body, at, future_at, assistant, keywords::integer[]
           FROM unnest(%(id)s::text[], %(speaker)s::text[], %(chat)s::text[], %(status)s::text[], %(body)s::json[],
                       %(at)s::timestamptz[], %(future_at)s::timestamptz[], %(assistant)s::boolean[],
                       %(keywords)s::text[])
               AS new (id, speaker, chat, status, body, at, future_at, assistant, keywords)
           ON CONFLICT (space, id) DO UPDATE
           SET seq = excluded.seq, speaker = excluded.speaker, chat = excluded.chat, status = excluded.status,
               body = excluded.body, at = excluded.at, future_at = excluded.future_at,
               assistant = excluded.assistant, keywords = excluded.keywords""",
        seq=seq,
        **as_columns("id speaker chat status body at future_at assistant keywords", rows),
    )


async def between(
    space: Space, chat: str, start: datetime, end: datetime, limit: int, *, last: bool = False
) -> list[StoredMessage]:
    """A chat's first messages in that time, or its `last` ones. Either way, the oldest comes first."""
    direction: LiteralString = "DESC" if last else "ASC"
    found = await space.rows(
        f"""SELECT body::text FROM factbus.messages
            WHERE chat = %(chat)s AND space = %(space)s AND at BETWEEN %(start)s AND %(end)s
            ORDER BY at {direction} LIMIT %(limit)s""",
        chat=chat,
        start=start,
        end=end,
        limit=limit,
    )
    return [_decode(body) for (body,) in (reversed(found) if last else found)]


async def in_groups(space: Space, speakers: list[str]) -> list[StoredMessage]:
    found = await space.rows(
        """SELECT body::text FROM factbus.messages
           WHERE speaker = ANY (%(speakers)s) AND space = %(space)s AND chat IS DISTINCT FROM speaker""",
        speakers=speakers,
    )
    return [_decode(body) for (body,) in found]


async def with_keywords(
    space: Space, home: str, keywords: Collection[int], since: datetime
) -> list[tuple[str, str, bool, datetime, list[int]]]:
    """The turns of a chat that have any of these keywords, or for `FLEET` every assistant's.

    Each comes as its receipt, its speaker, whether it is the assistant's, its time and its keywords.
    """
    whose: LiteralString = "assistant AND keywords IS NOT NULL" if home == FLEET else "chat = %(home)s"
    return await space.rows(
        f"""SELECT id, speaker, assistant, at, keywords FROM factbus.messages
            WHERE {whose} AND space = %(space)s AND at >= %(since)s AND keywords && %(keywords)s::integer[]""",
        home=home,
        keywords=as_array(keywords),
        since=since,
    )


async def page(space: Space, after: str, limit: int) -> list[StoredMessage]:
    """All of a space's messages, by receipt."""
    found = await space.rows(
        """SELECT body::text FROM factbus.messages
           WHERE space = %(space)s AND id > %(after)s ORDER BY id LIMIT %(limit)s""",
        after=after,
        limit=limit,
    )
    return [_decode(body) for (body,) in found]


async def failed(space: Space, after: str, limit: int, ids: list[str] | None = None) -> Page[StoredMessage]:
    """Of those with these `ids`, or of all."""
    found, more = await space.page(
        """SELECT body::text FROM factbus.messages
           WHERE space = %(space)s AND status = 'failed' AND id > %(after)s
             AND (%(ids)s::text[] IS NULL OR id = ANY (%(ids)s::text[]))
           ORDER BY id LIMIT %(limit)s""",
        limit,
        after=after,
        ids=ids,
    )
    return Page([_decode(body) for (body,) in found], more)


async def count_failed(space: Space) -> int:
    [(count,)] = await space.rows(
        "SELECT count(*) FROM factbus.messages WHERE space = %(space)s AND status = 'failed'"
    )
    return int(count)
