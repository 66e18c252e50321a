"""Each chat's last question or assistant turn, which gives a short answer its meaning."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

import msgspec
from msgspec import Struct
from redis.asyncio import Redis

from bus import keys
from bus.connection import call, run
from bus.events import Candidate
from factbus.models import Message
from memory.audiences import chat_key, handle_key

KEPT_SECONDS = 3600
MAX_LENGTH = 500

_SAVE = f"for i, key in ipairs(KEYS) do redis.call('SET', key, ARGV[i], 'EX', {KEPT_SECONDS}) end"


class LastTurn(Struct):
    text: str
    at: datetime
    receipt: str
    handle: str
    followed_by: str | None = None  # kept, rather than dropping the turn, so that a redelivery reads alike
    by_assistant: bool = False

    def precedes(self, receipt: str, at: datetime) -> bool:
        recent = timedelta() <= at - self.at <= timedelta(seconds=KEPT_SECONDS)
        return recent and self.receipt != receipt and self.followed_by in (None, receipt)


async def pair(
    redis: Redis,
    space: str,
    candidates: Sequence[Candidate],
    leads: Callable[[Candidate], bool],
    follows: Callable[[LastTurn, Message], bool],
) -> None:
    """Give each candidate the turn before it, if that one `leads` on and the candidate `follows` from it."""
    chats = [keys.turn(space, chat_key(candidate.message.place)) for candidate in candidates]
    stored = zip(chats, await call(redis, "MGET", *chats), strict=True)
    turns = {chat: msgspec.json.decode(turn, type=LastTurn) for chat, turn in stored if turn}
    changed = set()
    for chat, candidate in zip(chats, candidates, strict=True):
        message, turn = candidate.message, turns.get(chat)
        assert message.at is not None
        if turn and turn.precedes(candidate.receipt, message.at) and follows(turn, message):
            candidate.before, turn.followed_by = turn.text, candidate.receipt
            candidate.before_receipt = turn.receipt
            candidate.asker = handle_key(turn.handle) if turn.handle != message.place.handle else None
            changed.add(chat)
        if message.text and leads(candidate):
            turns[chat] = LastTurn(
                message.text[-MAX_LENGTH:], message.at, candidate.receipt, message.place.handle
            )
            turns[chat].by_assistant = message.role == "assistant"
            changed.add(chat)
    if changed:
        await run(redis, _SAVE, list(changed), [msgspec.json.encode(turns[chat]) for chat in changed])
