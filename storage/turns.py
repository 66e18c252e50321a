"""Reading messages as turns. Every query names its chats, which is what keeps private turns private."""

from collections.abc import AsyncIterator
from typing import LiteralString

import msgspec

from memory.messages import StoredMessage
from storage.database import Space

MOST = 20_000
"""Of an audience's turns, only the newest are searched."""

_decode = msgspec.json.Decoder(StoredMessage).decode


async def of_homes(space: Space, homes: list[str], after: int | None) -> AsyncIterator[list[StoredMessage]]:
    """A group's turns, or a person's direct chats and their own words in groups.

    With `after`, every message that has changed since that `seq`, whether or not it is still only a turn.
    """
    theirs: LiteralString = (
        "chat = home AND chat <> speaker"
        if homes[0].startswith("g")
        else "speaker = home AND (chat = home OR NOT assistant)"
    )
    async for run in space.runs(
        f"""SELECT body::text FROM unnest(%(homes)s::text[]) home, LATERAL (
                SELECT body FROM factbus.messages
                WHERE {theirs} AND space = %(space)s AND seq > %(after)s AND (%(changed)s OR keywords IS NOT NULL)
                ORDER BY seq DESC LIMIT CASE WHEN NOT %(changed)s THEN {MOST} END) newest""",
        homes=homes,
        after=after or 0,
        changed=after is not None,
    ):
        yield [_decode(body) for (body,) in run]
