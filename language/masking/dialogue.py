"""Masks a secret that is given as an answer, and its echo, which only the turns before can tell.

A chat in which a secret was asked for has a record: a list of marks, with no text. Each has the time of its
message, so a late or repeated delivery is read against the chat as it was then.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

import msgspec
from msgspec import Struct

from factbus.models import Message
from language.masking.answers import answer, echo, may_echo
from language.masking.looks import MASK
from language.masking.requests import SECRETS, Request, asks_for_secret, request
from language.masking.text import hidden
from memory.audiences import chat_key, handle_key
from runtime.pacing import politely

_EXPECTED_SECONDS = 3600  # for so long, even an ordinary word is taken for the answer
_OPEN_SECONDS = 86_400
_SKEW_SECONDS = 60  # channels round their times, so an answer can seem older than its question
_MOST_MARKS = 64
_ASSISTANT = ""  # its voice; a person's is the key of their handle


class Mark(Struct, array_like=True, frozen=True):
    receipt: str
    what: Request | Literal["answer"]
    at: float
    voice: str
    length: int = 0  # of an answer, by which its echo is known; 0 if it came already masked


class Records(Protocol):
    async def load(self, chats: Collection[str]) -> dict[str, list[bytes]]: ...

    async def add(self, marks: Mapping[str, Sequence[bytes]], most: int) -> None: ...


class _Turn(NamedTuple):
    receipt: str
    message: Message
    chat: str
    at: float
    voice: str
    asks: Request | None


class _Open(NamedTuple):
    """A request for a secret that nothing else has been asked since."""

    what: Request
    voice: str
    at: float
    answered: bool = False
    lengths: tuple[int, ...] = ()  # of the answers so far


async def hide_answers(said: Sequence[tuple[str, Message]], records: Records) -> None:
    """Masks these admitted messages, each with its receipt's id, and keeps their chats' records."""
    turns = [_read(receipt, message) async for receipt, message in politely(said) if message.text]
    chats = set()
    async for turn in politely(turns):
        if turn.chat not in chats and _needs_record(turn):
            chats.add(turn.chat)
    if not chats:
        return
    decode = msgspec.json.Decoder(Mark).decode
    marks = {chat: list(map(decode, stored)) for chat, stored in (await records.load(chats)).items()}
    added: dict[str, list[bytes]] = {}
    # Within a second, the list's own order says more than the times do.
    async for turn in politely(sorted(turns, key=lambda turn: int(turn.at))):
        if turn.chat in marks:
            for mark in _take(turn, marks[turn.chat]):
                added.setdefault(turn.chat, []).append(msgspec.json.encode(mark))
    if added:
        await records.add(added, _MOST_MARKS)


def _read(receipt: str, message: Message) -> _Turn:
    assert message.at and message.text
    voice = _ASSISTANT if message.role == "assistant" else handle_key(message.place.handle)
    # In a direct chat, a person who asks something else may still go on to give the secret.
    counts = message.role == "assistant" or message.group or asks_for_secret(message.text)
    asks = request(message.text) if counts else None
    return _Turn(receipt, message, chat_key(message.place), message.at.timestamp(), voice, asks)


def _needs_record(turn: _Turn) -> bool:
    text = turn.message.text or ""
    if turn.asks or MASK in text or answer(text, "password", expected=True):
        return True
    if turn.message.role == "assistant" and may_echo(text):
        return True
    return any(map(str.isdigit, text[:200])) and bool(answer(text, "code", expected=True))


def _take(turn: _Turn, marks: list[Mark]) -> list[Mark]:
    """Masks the turn, and returns the marks that it adds to its chat's."""
    text, new = turn.message.text or "", []
    opened, age = _open_request(turn, marks)
    if opened:
        is_asker = turn.voice == opened.voice
        spans = answer(
            text, opened.what, expected=not (is_asker or opened.answered) and age <= _EXPECTED_SECONDS
        )
        spans += echo(text, opened.lengths) if is_asker else []
        turn.message.text = hidden(text, spans)
        if not is_asker and (spans or MASK in text):
            length = len(text[slice(*spans[-1])].rstrip("!")) if spans else 0
            new.append(Mark(turn.receipt, "answer", max(turn.at, opened.at), turn.voice, length))
    if turn.asks in SECRETS or (turn.asks and opened and turn.voice in (opened.voice, _ASSISTANT)):
        new.append(Mark(turn.receipt, turn.asks, turn.at, turn.voice))
    known = {(mark.receipt, mark.what) for mark in marks}
    new = [mark for mark in new if (mark.receipt, mark.what) not in known]
    marks[:] = [*marks, *new][-_MOST_MARKS:]
    return new


def _open_request(turn: _Turn, marks: Sequence[Mark]) -> tuple[_Open | None, float]:
    """The request that stood when the turn was said, and its age in seconds."""
    at = turn.at
    # An edit or a redelivery stands where its first copy stood.
    for position, mark in enumerate(marks):
        if mark.receipt == turn.receipt:
            marks, at = marks[:position], mark.at
            break
    opened: _Open | None = None
    rounding = 1 if at.is_integer() else 0
    for mark in sorted(marks, key=lambda mark: int(mark.at)):
        if mark.at > at + (_SKEW_SECONDS if mark.what in (*SECRETS, "again") else rounding):
            continue
        if mark.what == "answer":
            opened = opened and opened._replace(
                answered=True, at=mark.at, lengths=(*opened.lengths, mark.length)
            )
        elif mark.what == "again":
            opened = opened and opened._replace(answered=False, at=mark.at)
        elif mark.what == "other":
            opened = None
        else:
            opened = _Open(mark.what, mark.voice, mark.at, lengths=opened.lengths if opened else ())
    if opened is None or at - opened.at > (_EXPECTED_SECONDS if opened.answered else _OPEN_SECONDS):
        return None, 0
    return opened, at - opened.at
