"""A message's identity, its times, its revisions, and what is kept of it."""

import math
from collections.abc import Mapping
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import asdict

from factbus.models import Message, Place, Status, Time, Turn
from memory.audiences import chat_key, digest, origin_keys
from memory.handles import usual_place
from memory.periods import Period

FAST_CLOCK = timedelta(days=1)
"""Two future times that are closer than this are taken to come from one fast clock."""


class Times(Struct, omit_defaults=True, frozen=True):
    """When a message was accepted, and the times that it stated before a future one was pulled back."""

    accepted_at: Time
    at: Time | None = None
    edited_at: Time | None = None


class Admitted(Message, kw_only=True):
    """A message as a gateway puts it on the `inbound` stream."""

    times: Times | None = None

    @classmethod
    def of(cls, message: Message, times: Times) -> "Admitted":
        return cls(**asdict(message), times=times)

    def plain(self) -> Message:
        return Message(**{name: getattr(self, name) for name in Message.__struct_fields__})


class StoredMessage(Struct, kw_only=True, omit_defaults=True):
    """A message and its receipt. An erased one keeps its id alone, to refuse redeliveries.

    A message whose words were forgotten has an empty `text`. One that waits for a model is `pending`.
    """

    id: str
    status: Status
    reason: str | None = None
    facts: list[str] = []
    message: Message | None = None
    agent: str | None = None
    before: str | None = None  # for the replay of a failed message, unless another person said it
    claims: list[tuple[str, str]] = []  # the topic and id of each
    future_at: Time | None = None  # the `at` that it stated, if that was still to come
    future_edit: Time | None = None  # the last such `edited_at`
    periods: list[Period] = []  # the days that it is about, as a turn
    rest: str | None = None  # the sentences that a model made no fact of
    restored: bool = False  # an admin has undone its hiding, so it never counts as a request to forget again
    unseen_at: Time | None = None  # when it was accepted, if it deletes a message that has not arrived

    @property
    def text(self) -> str:
        return (self.message and self.message.text) or ""

    @property
    def turn_text(self) -> str:
        """What someone said in it that no fact stands for."""
        if self.facts:
            return self.rest or ""
        return "" if self.reason in ("heartbeat", "boilerplate", "empty") else self.text

    def as_turn(self) -> Turn:
        message = self.message
        assert message
        return Turn(
            receipt=self.id,
            channel=message.channel,
            sender=message.sender,
            group=message.group,
            sender_name=message.sender_name,
            role=message.role,
            id=message.id,
            at=said_at(message),
            text=self.turn_text,
        )

    def receipt_only(self, id: str) -> "StoredMessage":
        """What stays under the receipt that a message was given, when it is stored under another."""
        return StoredMessage(
            id=id,
            status="no_facts" if self.status == "failed" else self.status,
            reason=self.reason,
            facts=self.facts,
        )


def erased(receipt: str) -> StoredMessage:
    return StoredMessage(id=receipt, status="no_facts", reason="said before an erasure that covers it")


def is_erased(place: Place | None, at: datetime | None, marks: Mapping[str, datetime]) -> bool:
    return bool(marks and at and is_covered(origin_keys(place), at, marks))


def is_covered(keys: list[str], at: datetime, marks: Mapping[str, datetime]) -> bool:
    return any(key in marks and at <= marks[key] for key in keys)


def receipt_id(space: str, message: Message, delivery: str) -> str:
    """`delivery` tells apart the messages that have no id of their own."""
    chat = chat_key(usual_place(message.place))
    return digest(space, chat, message.id) if message.id else digest(space, chat, "", delivery)


def second_receipt_id(receipt: str, message: Message) -> str:
    """For a message in a group whose id another member has used already."""
    return digest(receipt, usual_place(message.place).sender)


def said_at(message: Message) -> datetime:
    assert message.at is not None, "a message gets its time when it is accepted"
    return message.at


def stamp(message: Message, accepted: datetime) -> Times:
    """Fill in a missing time, and pull back a future one, which would otherwise win for good."""
    stated = Times(accepted, message.at, message.edited_at)
    message.edited_at = message.edited_at and no_later(message.edited_at, accepted)
    message.at = no_later(message.at or message.edited_at or accepted, accepted)
    return stated


def no_later(at: datetime, limit: datetime) -> datetime:
    return at if at <= limit else limit.astimezone(at.tzinfo)


def future_edit(message: Message, times: Times | None) -> datetime | None:
    return times.edited_at if times and times.edited_at != message.edited_at else None


def replaces(message: Message, stored: StoredMessage | None, times: Times | None = None) -> bool:
    """Whether this copy of a message is to be read, given what is stored under its id."""
    if stored is None:
        return True
    if stored.message is None:
        return False
    new, old = _revision(message), _revision(stored.message)
    if stored.status in ("failed", "pending") and stored.text and new >= old:
        return True
    if stored.future_edit and stored.message.edited_at and message.edited_at:
        stated = future_edit(message, times)
        if stated and timedelta() <= stored.future_edit - stated <= FAST_CLOCK:
            return stated == stored.future_edit and message.deleted > stored.message.deleted
        # The stored edit has the time of its acceptance, which is finer than a channel's whole seconds.
        old = math.floor(old[0]) - 0.5 if stored.message.edited_at.microsecond else old[0], old[1]
    return new > old


def _revision(message: Message) -> tuple[float, bool]:
    if message.edited_at:
        return message.edited_at.timestamp(), message.deleted
    return (math.inf if message.deleted else -math.inf), message.deleted
