"""Telegram Desktop's result.json, of one chat or of a whole account."""

import codecs
import mmap
import tempfile
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from channels.exports.chats import Chat, Import, Numbering, fingerprint
from channels.exports.files import File
from channels.payloads import build, unix_time
from channels.telegram import QUOTES
from factbus import _wire as wire
from factbus.errors import FactbusError, Invalid
from factbus.models import Message

DIRECT = {"personal_chat", "bot_chat", "saved_messages"}
NUMBERED_FOR_ALL = {"private_supergroup", "public_supergroup", "private_channel", "public_channel"}
"""In other chats each account has its own message ids, so an export's differ from a bot's."""
CHANNEL_OFFSET = 10**12


class Span(Struct):
    type: str = ""
    text: str = ""


class Post(Struct):
    id: int | None = None
    type: str = "message"
    date: datetime | None = None
    date_unixtime: str | int | None = None
    edited_unixtime: str | int | None = None
    name: str | None = field(name="from", default=None)
    from_id: str | int | None = None
    text: str | list[str | Span] = ""
    # Null when the account that it came from is gone.
    forwarded_from: Any = False
    via_bot: Any = None


class History(Struct):
    id: int | None = None
    type: str = ""
    messages: list[Raw] | None = None


class Histories(Struct):
    histories: list[History] = field(name="list", default_factory=list)


class Export(History):
    chats: Histories | None = None
    left_chats: Histories | None = None


def read(file: File, job: Import) -> Iterator[Message]:
    export = _load(file)
    histories = [one for part in (export.chats, export.left_chats) if part for one in part.histories]
    if export.messages is not None:
        histories.append(export)
    if not histories:
        raise Invalid("it is JSON, but has neither the `messages` nor the `chats` of a Telegram export")
    if job.group and len(histories) > 1:
        raise Invalid("it holds several chats, which --group would merge")
    for history in histories:
        yield from job.place(_chat(history, job), _messages(history, job))


def _load(file: File) -> Export:
    """Map a cleaned copy and leave each message undecoded, so that a huge file takes little memory."""
    with file.open() as stream, tempfile.TemporaryFile() as copy:
        while lines := stream.readlines(2**20):
            copy.write(wire.clean(b"".join(lines).removeprefix(codecs.BOM_UTF8)))
        copy.flush()
        content = mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        return msgspec.json.decode(content, type=Export)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Invalid(f"it is not a whole Telegram export: {error}") from None


def _chat(history: History, job: Import) -> Chat:
    speakers = {}
    if job.person or not history.type:
        speakers = {one.sender: one.sender_name or one.sender for one in _messages(history, job)}
    if history.id and history.type in NUMBERED_FOR_ALL:
        group = str(-CHANNEL_OFFSET - history.id)
    elif history.id and history.type == "private_group":
        group = str(-history.id)
    else:  # A direct chat's id is only the other party's, which many chats share.
        group = fingerprint(_messages(history, job))
    return Chat(group, speakers, direct=history.type in DIRECT if history.type else len(speakers) <= 2)


def _messages(history: History, job: Import) -> Iterator[Message]:
    numbering = Numbering()
    for number, raw in enumerate(history.messages or [], 1):
        try:
            yield from _read_post(wire.decode(bytes(raw), Post), history, job, numbering)
        except FactbusError as error:
            raise Invalid(f"message {number} of chat {history.id or 'without id'}: {error}") from None


def _read_post(post: Post, history: History, job: Import, numbering: Numbering) -> list[Message]:
    text = _own_words(post.text)
    if post.type == "service" or post.forwarded_from is not False or post.via_bot or not text.strip():
        return []
    at = _time(post, job)
    sender = _sender(post)
    if post.id is None:
        key = numbering.next(at, text)
    else:
        key = str(post.id) if history.type in NUMBERED_FOR_ALL else f"{at.timestamp():.0f}-{post.id}"
    return build(
        channel="telegram",
        sender=sender,
        sender_name=post.name,
        role="assistant" if history.type == "bot_chat" and sender == str(history.id) else "user",
        id=key,
        at=at,
        edited_at=unix_time(post.edited_unixtime) if post.edited_unixtime else None,
        text=text,
    )


def _time(post: Post, job: Import) -> datetime:
    if post.date_unixtime:
        return unix_time(post.date_unixtime)
    if post.date is None or not 1971 <= post.date.year <= 9000:
        raise Invalid("it has no usable `date`")
    return post.date if post.date.tzinfo else job.local_time(post.date)


def _sender(post: Post) -> str | None:
    """The id by which the Bot API knows the author."""
    if post.from_id is None:
        return post.name
    key = str(post.from_id)
    if key.startswith("channel") and key[7:].isdecimal() and len(key) < 30:
        return str(-CHANNEL_OFFSET - int(key[7:]))
    return key.removeprefix("user")


def _own_words(text: str | list[str | Span]) -> str:
    if isinstance(text, str):
        return text
    spans = [Span(text=part) if isinstance(part, str) else part for part in text]
    if next((span.type for span in spans if span.text), "") == "bot_command":
        return ""
    return "".join(span.text for span in spans if span.type not in QUOTES)
