"""A message's identity, its revisions, and what is kept of it."""

import math
from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct

from factbus.models import Message, Place, Status
from memory.audiences import chat_key, digest, origin_keys


class StoredMessage(Struct, kw_only=True, omit_defaults=True):
    """A message and its receipt, as stored. An erased one keeps its id alone, to refuse redeliveries."""

    id: str
    status: Status
    reason: str | None = None
    facts: list[str] = []
    message: Message | None = None
    agent: str | None = None
    before: str | None = None  # for the replay of a failed message, unless another person said it
    claims: list[tuple[str, str]] = []  # the topic and id of each


def erased(receipt: str) -> StoredMessage:
    return StoredMessage(id=receipt, status="no_facts", reason="said before an erasure that covers it")


def is_erased(place: Place | None, at: datetime | None, marks: Mapping[str, datetime]) -> bool:
    return bool(marks and at and is_covered(origin_keys(place), at, marks))


def is_covered(keys: list[str], at: datetime, marks: Mapping[str, datetime]) -> bool:
    return any(key in marks and at <= marks[key] for key in keys)


def receipt_id(space: str, message: Message, delivery: str) -> str:
    """`delivery` tells apart the messages that have no id of their own."""
    chat = chat_key(message.place)
    return digest(space, chat, message.id) if message.id else digest(space, chat, "", delivery)


def stamp(message: Message, accepted: datetime) -> None:
    """Fill in a missing time, and pull back a future one, which would otherwise win for good."""
    message.at = message.at or message.edited_at
    if message.at is None:
        message.at = accepted
    elif message.at > accepted:
        message.at = accepted.astimezone(message.at.tzinfo)


def revision(message: Message) -> tuple[float, bool]:
    if message.edited_at:
        return message.edited_at.timestamp(), message.deleted
    return (math.inf if message.deleted else -math.inf), message.deleted


def replaces(message: Message, stored: StoredMessage | None) -> bool:
    """Whether this copy of a message is to be read, given what is stored under its id."""
    if stored is None:
        return True
    if stored.message is None:
        return False
    if stored.status == "failed":
        return revision(message) >= revision(stored.message)
    return revision(message) > revision(stored.message)
